import fs from "node:fs";
import { join } from "node:path";
import { startCluster } from "muster-registry";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Connection } from "#src/client/index.js";
import { CLUSTER_SETTINGS, resolveAdvertised } from "#src/node/settings/cluster.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer, temporaryDirectory } from "../support/server.js";

const SECRET = "a secret for tests on loopback";
const KEY = { dataId: "app.yaml", group: "DEFAULT_GROUP", tenant: "" };

async function ask({ address }, type, body) {
  const connection = await Connection.open(address, { module: "config", timeoutMs: 20_000 });
  try {
    return await connection.request(type, { ...KEY, ...body });
  } finally {
    await connection.close();
  }
}

const publish = (node, content) => ask(node, "ConfigPublishRequest", { content });
const read = async (node) => (await ask(node, "ConfigQueryRequest")).content;

async function refusalOf(options) {
  const outcome = await startTestServer({ logLevel: "silent", ...options }).catch((error) => error);
  await outcome.stop?.();
  assert.is(outcome.code, "cannot-start");
  return outcome.message;
}

test("a standalone node keeps a write over a crash, and its metrics say where it stands", async () => {
  const dataDir = temporaryDirectory();
  const first = await startTestServer({ dataDir });
  await publish(first, "kept");
  await first.kill();

  const node = await startTestServer({ dataDir });
  try {
    assert.is(await read(node), "kept");
    assert.is(await metric(node, "muster_raft_role", 'role="leader"'), 1);
    assert.is(await metric(node, "muster_raft_lag_entries"), 0);
    assert.ok((await metric(node, "muster_raft_applied_index")) >= 3);
    assert.ok((await metric(node, "muster_log_sync_seconds_count")) >= 1);
  } finally {
    await node.stop();
  }
});

test("an embedded cluster outlives its leader, which catches up when restarted", async () => {
  const dataDir = temporaryDirectory();
  const cluster = await startCluster(3, { logLevel: "error", placement: "single", dataDir });
  try {
    const leader = await eventually(async () => {
      const roles = await Promise.all(
        cluster.nodes.map((node) => metric(node, "muster_raft_role", '"leader"')),
      );
      assert.ok(roles.includes(1));
      return roles.indexOf(1);
    });
    await cluster.nodes[leader].kill();
    await eventually(() => publish(cluster.nodes[(leader + 1) % 3], "while away"));
    const returned = await cluster.restart(leader);
    await returned.ready();
    assert.is(await eventually(() => read(returned)), "while away");
  } finally {
    await cluster.stop();
  }
  assert.match(
    await refusalOf({ dataDir: join(dataDir, "node-1") }),
    /belongs to a cluster: set MUSTER_CLUSTER/,
  );
});

test("below the free-space reserve a node serves what it has and refuses durable writes", async () => {
  const dataDir = temporaryDirectory();
  const roomy = await startTestServer({ dataDir });
  await publish(roomy, "before");
  await roomy.stop();

  const node = await startTestServer({ dataDir, diskReserveMb: 2 ** 40, logLevel: "silent" });
  try {
    assert.match(await publish(node, "after").catch(({ message }) => message), /disk/);
    assert.is(await read(node), "before");
    assert.is(await metric(node, "muster_raft_disk_full"), 1);
  } finally {
    await node.stop();
  }
});

test("a damaged log stops start-up, naming the file", async () => {
  const dataDir = temporaryDirectory();
  const node = await startTestServer({ dataDir });
  await publish(node, "weight=1");
  await node.stop();
  const log = join(dataDir, "log-0000000001");
  fs.writeFileSync(log, fs.readFileSync(log, "latin1").replace("weight=1", "weight=9"), "latin1");
  assert.match(await refusalOf({ dataDir }), `${log} is damaged at byte`);
});

test("cluster settings that cannot work are refused with the cause", async () => {
  for (const [options, cause] of [
    [{ members: "a:1,b:1" }, /--members needs MUSTER_CLUSTER_SECRET/],
    [{ clusterSecret: "short" }, /at least 16 characters(?!.*short)/],
    [{ members: "http://a:1" }, /members must be a list of host:port/],
    [{ members: "a:65000" }, /port up to 64534/],
    [{ advertise: "0.0.0.0:8848" }, /no wildcard/],
  ]) {
    assert.match(await refusalOf(options), cause);
  }
  assert.throws(
    () => resolveAdvertised({ members: [], clusterSecret: SECRET }, "::", 8848),
    /with --advertise/,
  );
});

test("a member list means the same however it is spaced, cased or ended", () => {
  const { read } = CLUSTER_SETTINGS.members.kind;
  assert.equal(read("\uFEFF Node-1:8848, node-2\r\n[::1]:80,,node-1,"), [
    "node-1:8848",
    "node-2:8848",
    "[::1]:80",
  ]);
});

test.run();
