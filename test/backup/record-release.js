/*
 * Adds this release's data directory and backup to test/backup/releases, with what a node answered from them.
 * Run it once for each release. What it wrote is never written again: it stands for what users have on disk.
 */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { VERSION } from "#src/base/version.js";
import { createUser, logIn, ok, WITH_LOGIN } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer, temporaryDirectory } from "../support/server.js";
import { EPHEMERAL, readEvents, readEveryKind, SHOP, takeLock, writeEveryKind } from "./durable-state.js";

const folder = fileURLToPath(new URL(`releases/${VERSION}`, import.meta.url));
assert.ok(!existsSync(folder), `${VERSION} has been recorded`);
const options = { ...WITH_LOGIN, dataDir: temporaryDirectory() };

let node = await startTestServer({ ...options, snapshotAfterKb: 1 });
let admin = await logIn(node);
await writeEveryKind(admin);
const written = await metric(node, "muster_raft_last_index");
await ok(
  admin("POST /v3/admin/cs/config", { ...SHOP, dataId: "long.txt" }, { form: { content: "x".repeat(5000) } }),
);
await eventually(async () => assert.ok((await metric(node, "muster_raft_snapshot_index")) >= written));
await node.stop();

// So far all is in the snapshot. What follows, for each machine, is only in the log.
node = await startTestServer(options);
admin = await logIn(node);
await createUser(admin, "late", { "shop:PAY:*": "rw" });
await ok(admin("PUT /v3/admin/ns/service", { ...SHOP, serviceName: "database", protectThreshold: 0.25 }));
await ok(admin("PUT /v3/admin/ns/ops/switches", { entry: "healthCheckEnabled", value: false }));
await ok(admin("POST /v3/admin/ns/instance", EPHEMERAL));
await eventually(async () => assert.ok(await metric(node, "muster_checkpoints_total")));
await ok(admin("POST /v3/admin/cs/config", SHOP, { form: { content: "limit: 6", type: "yaml" } }));
assert.equal(await takeLock(node, admin, "held"), true);
const state = await readEveryKind(admin);
const recordedAtMs = Date.now();
const events = await eventually(async () => {
  const found = await readEvents(admin, recordedAtMs);
  assert.ok(found.orders.length > 0 && found.audit.length > 0);
  return found;
});
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "backup"), (await ok(admin("GET /v3/muster/backup"))).bytes);
await node.stop();

writeFileSync(join(folder, "state.json"), `${JSON.stringify({ recordedAtMs, state, events }, null, 2)}\n`);
execFileSync("tar", ["-czf", join(folder, "data.tar.gz"), "-C", options.dataDir, "."]);
