import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { LogWriter } from "#src/actors/log-writer.js";
import { systemClock } from "#src/base/clock.js";
import { lockDirectory } from "#src/storage/directory-lock.js";
import { LocalFileSystem } from "#src/storage/local-file-system.js";
import { recover } from "#src/storage/recovery.js";
import { SnapshotFiles } from "#src/storage/snapshot-files.js";
import { entriesOf, hardState, snapshotMeta } from "./support.js";

let root;
test.before.each(() => {
  root = fs.mkdtempSync(path.join(os.tmpdir(), "muster-storage-"));
});
test.after.each(() => fs.rmSync(root, { recursive: true }));

test("writes share syncs, are answered in order, and come back, also one far larger than the ring", async () => {
  const files = new LocalFileSystem(root);
  let syncs = 0;
  const writer = new LogWriter(root, recover(files).tail, {
    onSynced: () => syncs++,
    onFailure: assert.unreachable,
  });
  const entries = entriesOf(1, 2000);
  entries[1000].data = randomBytes(17 * 1024 * 1024);
  const answered = [];
  for (const entry of entries) writer.write({ entries: [entry] }, () => answered.push(entry.index));
  await new Promise((resolve) => writer.write({ state: hardState(3), entries: [] }, resolve));
  await writer.close();

  assert.equal(
    answered,
    entries.map(({ index }) => index),
  );
  assert.ok(syncs < 1000);
  const { recovered, droppedTornBatch } = recover(files);
  assert.equal([recovered.state, recovered.entries.length, droppedTornBatch], [hardState(3), 2000, false]);
  assert.ok(recovered.entries.every(({ data }, at) => data.equals(entries[at].data)));
});

test("a write that the system refuses is never answered, and the next start recovers", () => {
  const program = `
    const { LogWriter } = await import(${JSON.stringify(import.meta.resolve("#src/actors/log-writer.js"))});
    const writer = new LogWriter(process.argv[2], JSON.parse(process.argv[3]), {
      onSynced() {},
      onFailure: (error) => console.error(error.message),
    });
    const write = (index) =>
      writer.write({ entries: [{ index, term: 1, data: Buffer.alloc(50_000, 1) }] }, () => {
        console.log(index);
        write(index + 1);
      });
    write(1);`;
  const script = path.join(root, "fill.mjs");
  fs.writeFileSync(script, program);
  const files = new LocalFileSystem(root);
  const command = [process.execPath, script, root, JSON.stringify(recover(files).tail)];
  const options = { encoding: "utf8", timeout: 30_000 };
  const { stdout, stderr } = spawnSync(
    "sh",
    ["-c", 'ulimit -f 2000 && exec "$@"', "sh", ...command],
    options,
  );

  assert.match(stderr, `cannot write the log in ${root}: EFBIG`);
  const acknowledged = stdout.trim().split("\n").length;
  assert.ok(acknowledged > 5);
  assert.ok(recover(files).recovered.entries.length >= acknowledged);
});

test("every file is private to its owner", async () => {
  const files = new LocalFileSystem(root);
  recover(files);
  const writer = new SnapshotFiles(files, systemClock).create(snapshotMeta(1));
  await new Promise((resolve) => writer.append(Buffer.from("state"), resolve));
  await new Promise((resolve) => writer.commit(resolve));

  const modeOf = (name) => (fs.statSync(files.pathOf(name)).mode & 0o777).toString(8);
  assert.equal(
    files
      .list()
      .sort()
      .map((name) => `${name} ${modeOf(name)}`),
    ["format 600", "log-0000000001 600", "snapshot 600"],
  );
  assert.equal(recover(files).recovered.snapshot, snapshotMeta(1));
});

test("a file that cannot be read stops start-up with its name and the system's reason", () => {
  const files = new LocalFileSystem(root);
  recover(files);
  fs.mkdirSync(files.pathOf("snapshot"));
  assert.throws(
    () => recover(files),
    (error) => error.code === "cannot-start" && /EISDIR.*snapshot/.test(error.message),
  );
});

test("a directory takes one node at a time", () => {
  const directory = path.join(root, "new", "data");
  const lock = lockDirectory(directory);
  assert.is(fs.statSync(directory).mode & 0o777, 0o700);
  assert.throws(
    () => lockDirectory(directory),
    /cannot use .*data as the data directory: another node is using it/,
  );
  lock.release();
  lockDirectory(directory).release();
});

test("a path that cannot be a directory is named", () => {
  const file = path.join(root, "file");
  fs.writeFileSync(file, "");
  assert.throws(
    () => lockDirectory(file),
    (error) =>
      error.code === "cannot-start" && error.message.includes(`${file} as the data directory: ENOTDIR`),
  );
});

test.run();
