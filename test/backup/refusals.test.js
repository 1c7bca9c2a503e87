import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pack } from "msgpackr";
import { checkBackup, restoreBackup } from "#src/node/backup-files.js";
import { encodeBackup } from "#src/storage/backup-format.js";
import { encodeBlock } from "#src/storage/blocks.js";
import { ADMIN_PASSWORD, createUser, httpAt, logIn, ok, passwordOf } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { musterWith } from "./support.js";

const test = suite("what backup and restore refuse");
const ROUTE = "GET /v3/muster/backup";
const HEADER = { createdAtMs: 0, version: "9.0.0", clusterId: "c", index: 5, term: 1, featureLevel: 1 };
const encoded = (texts, header) =>
  buffer(
    Readable.from(
      encodeBackup(
        { ...HEADER, ...header },
        texts.map((text) => Buffer.from(text)),
      ),
    ),
  );

function fileOf(bytes) {
  const path = join(temporaryDirectory(), "a.backup");
  writeFileSync(path, bytes);
  return path;
}

test.before(async (context) => {
  context.node = await startTestServer();
  context.http = httpAt(context.node);
  context.bytes = (await ok(context.http(ROUTE))).bytes;
});
test.after(({ node }) => node.stop());

test("a backup that is cut or changed at any byte, lengthened or mixed with another creates nothing", async () => {
  const [whole, other] = await Promise.all([encoded(["first", "second"]), encoded(["FIRST", "SECOND"])]);
  const path = fileOf(whole);
  assert.equal(checkBackup(path).index, 5);
  const dataDir = join(temporaryDirectory(), "data");
  const refuses = (bytes, reason = /damaged/) => {
    writeFileSync(path, bytes);
    assert.throws(() => restoreBackup(path, dataDir), reason);
    assert.ok(!existsSync(dataDir));
  };
  for (let at = 0; at < whole.length; at++) {
    refuses(whole.subarray(0, at));
    refuses(whole.map((byte, index) => (index === at ? byte ^ 1 : byte)));
  }
  refuses(Buffer.concat([whole, Buffer.from("\n")]), /other bytes follow its end/);
  const seam = whole.indexOf("first") + "first".length + 1;
  refuses(Buffer.concat([whole.subarray(0, seam), other.subarray(seam)]), /its digest is wrong/);
  refuses(Buffer.from("<html>Sign in</html>"), /is not a Muster backup/);
  refuses(encodeBlock(0, [Buffer.from("muster backup\n"), pack({ format: 2 })]), /has backup format 2/);
  refuses(await encoded([], { featureLevel: 99 }), /restore it with release 9\.0\.0 or later/);
});

test("a directory that is in use or not empty is left as it is, and a new volume is taken", ({
  node,
  bytes,
}) => {
  const file = fileOf(bytes);
  assert.throws(() => restoreBackup(file, node.settings.dataDir), /another node is using it/);
  const dataDir = temporaryDirectory();
  writeFileSync(join(dataDir, ".notes"), "mine");
  assert.throws(() => restoreBackup(file, dataDir), /is not empty \(it holds "\.notes"\)/);
  assert.deepEqual(readdirSync(dataDir), [".notes"]);

  const volume = temporaryDirectory();
  mkdirSync(join(volume, "lost+found"));
  restoreBackup(file, volume);
  const log = readFileSync(join(volume, "log-0000000001"));
  assert.throws(() => restoreBackup(file, volume), /is not empty/);
  assert.deepEqual(readFileSync(join(volume, "log-0000000001")), log);
});

test("no node starts from a restore that did not reach its end", async ({ bytes }) => {
  const dataDir = temporaryDirectory();
  restoreBackup(fileOf(bytes), dataDir);
  for (const name of ["log-0000000001", "snapshot"]) {
    rmSync(join(dataDir, name));
    await assert.rejects(startTestServer({ dataDir, logLevel: "silent", placement: "single" }), /is missing/);
  }
});

test("a download that is cut, wrong or interrupted leaves the earlier backup, and nothing else", async ({
  bytes,
}) => {
  const file = fileOf(bytes);
  const half = bytes.subarray(0, bytes.length - 20);
  let command;
  const answers = [
    [(response) => response.write(half, () => response.destroy()), 5, /no whole backup came from/],
    [(response) => response.end(half), 1, /what the server sent is cut short/],
    [(response) => response.write(half, () => command.child.kill("SIGINT")), 1, /interrupted/],
  ];
  for (const [answer, exitCode, reason] of answers) {
    const server = createServer((_request, response) => answer(response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    command = musterWith({}, "backup", "--server", `127.0.0.1:${server.address().port}`, file);
    const { code, output } = await command;
    server.close();
    assert.match(output, reason);
    assert.equal(code, exitCode);
    assert.deepEqual(readdirSync(join(file, "..")), ["a.backup"]);
    assert.deepEqual(readFileSync(file), bytes);
  }
});

test("a file that is not a backup is not replaced by one", async ({ node }) => {
  const file = fileOf("my notes");
  assert.match((await musterWith({}, "backup", "--server", node.address, file)).output, /is not a backup/);
  assert.equal(readFileSync(file, "utf8"), "my notes");
});

test("readers that stall hold up no write, are limited in number, and free their turns by leaving", async ({
  node,
  http,
}) => {
  const form = { content: "x".repeat(2 ** 20) };
  const publish = (dataId) => ok(http("POST /v3/admin/cs/config", { dataId, groupName: "G" }, { form }));
  // More than the sockets' buffers hold.
  for (let at = 0; at < 16; at++) await publish(`large-${at}`);
  const stalled = [1, 2].map(() => get(`http://${node.address}/nacos/v3/muster/backup`, { agent: false }));
  await Promise.all(stalled.map((request) => once(request, "response")));
  assert.match((await http(ROUTE)).text, /other backups are being taken/);
  await publish("meanwhile");
  for (const request of stalled) request.destroy();
  assert.ok(checkBackup(fileOf((await eventually(() => ok(http(ROUTE)))).bytes)).bytes > 17 * 2 ** 20);
});

for (const auth of ["on", "report", "off"]) {
  test(`once there are users, only an administrator gets a backup with --auth ${auth}`, async () => {
    const node = await startTestServer({ auth, adminPassword: ADMIN_PASSWORD, placement: "single" });
    try {
      const admin = await logIn(node);
      await createUser(admin, "writer", { "*:*:*": "rw" });
      for (const caller of [httpAt(node), await logIn(node, "writer", passwordOf("writer"))])
        assert.equal((await caller(ROUTE)).status, 403);
      checkBackup(fileOf((await ok(admin(ROUTE))).bytes));
    } finally {
      await node.stop();
    }
  });
}

test.run();
