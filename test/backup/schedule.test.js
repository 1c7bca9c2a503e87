import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkBackup } from "#src/node/backup-files.js";
import { BackupFolder } from "#src/storage/backup-folder.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("scheduled backups");
const lastSuccess = (node) => metric(node, "muster_backup_last_success_timestamp_seconds");
const failures = (node) => metric(node, "muster_backup_failures_total");
const succeedsAfter = (node, seconds) =>
  eventually(async () => {
    const latest = await lastSuccess(node);
    assert.ok(latest > seconds);
    return latest;
  });

test("a node reports failures, recovers, keeps its newest backups, and remembers them through a restart", async () => {
  const backupDir = join(temporaryDirectory(), "backups");
  const options = { dataDir: temporaryDirectory(), backupDir, backupKeep: 2, logLevel: "silent" };
  writeFileSync(backupDir, "a file where the folder should be");
  let node = await startTestServer({ ...options, backupIntervalMs: 100 });
  try {
    await eventually(async () => assert.ok((await failures(node)) >= 2));
    assert.equal(await lastSuccess(node), 0);
    rmSync(backupDir);
    let latest = 0;
    for (let count = 0; count < 4; count++) latest = await succeedsAfter(node, latest);
    await node.stop();

    const names = readdirSync(backupDir);
    // A stop may come between writing one and removing the oldest.
    assert.ok(names.length === 2 || names.length === 3, names.join());
    for (const name of names) checkBackup(join(backupDir, name));
    node = await startTestServer({ ...options, placement: "single" });
    assert.ok((await succeedsAfter(node, 0)) >= latest);
    await node.stop();
    assert.deepEqual(readdirSync(backupDir), names);
  } finally {
    await node.stop();
  }
});

test("retention removes only what this node made, and never the latest, whatever the clock did", async () => {
  const path = temporaryDirectory();
  const spared = { dataDir: path, bytes: 0 };
  const folder = new BackupFolder(path, "aa", spared);
  const bytes = [Buffer.from("bytes")];
  const first = await folder.add(1000, bytes);
  const kept = [`${first}.gz`, join(path, "before-upgrade.backup")];
  for (const name of [...kept, `${first}.0badf00d.unfinished`]) writeFileSync(name, "");
  kept.push(await new BackupFolder(path, "bb", spared).add(1, bytes));
  await folder.add(2000, bytes);
  kept.push(await folder.add(3000, bytes), await folder.add(500, bytes));
  await folder.prune(2, kept.at(-1));
  assert.deepEqual(
    readdirSync(path)
      .map((name) => join(path, name))
      .sort(),
    kept.sort(),
  );
});

test("a backup does not take the room that the data directory needs", async () => {
  const path = temporaryDirectory();
  const folder = new BackupFolder(path, "aa", { dataDir: path, bytes: Number.MAX_SAFE_INTEGER });
  await assert.rejects(folder.add(1000, [Buffer.from("bytes")]), /too little room/);
  assert.deepEqual(readdirSync(path), []);
});

test.run();
