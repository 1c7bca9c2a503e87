import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { startCluster } from "muster-registry";
import { ADMIN_PASSWORD, bearing, logIn, ok, passwordOf, WITH_LOGIN } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { freePorts } from "../support/ports.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { readEveryKind, SHOP, writeEveryKind } from "./durable-state.js";
import { musterWith } from "./support.js";

const test = suite("a backup of a busy cluster");
const SECRET = { clusterSecret: "a secret for tests on loopback" };
const WRITERS = 4;
const PADDING = "x".repeat(8000);
const stepOf = (writer, step) => ({ dataId: `w${writer}-${step}`, groupName: "LOAD" });
const statusOf = async (admin) => (await ok(admin("GET /v3/muster/cluster"))).json.data;

/** Each step is a config and then a persistent instance, which are kept by different machines. */
async function writeSteps(admin, writer, load) {
  for (let step = 0; load.running; step++) {
    await ok(admin("POST /v3/admin/cs/config", stepOf(writer, step), { form: { content: step + PADDING } }));
    const instance = { serviceName: `w${writer}`, ip: "127.0.0.1", port: step + 1, ephemeral: false };
    await ok(admin("POST /v3/admin/ns/instance", instance));
    load.acknowledged[writer] = step + 1;
  }
}

test.before(async (context) => {
  const options = {
    ...WITH_LOGIN,
    ...SECRET,
    logLevel: "error",
    healthChecks: "off",
    snapshotAfterKb: 512,
    placement: "single",
  };
  context.cluster = await startCluster(3, options);
  const admins = await Promise.all(context.cluster.nodes.map((node) => logIn(node)));
  await writeEveryKind(admins[0]);
  const status = await statusOf(admins[0]);
  const follower = status.nodes.find(({ role }) => role === "follower");

  const load = { running: true, acknowledged: Array(WRITERS).fill(0) };
  const writing = load.acknowledged.map((_, writer) => writeSteps(admins[writer % 3], writer, load));
  await eventually(() => assert.ok(Math.min(...load.acknowledged) >= 25));
  const before = [...load.acknowledged];
  const folder = temporaryDirectory();
  const file = join(folder, "busy.backup");
  const url = `http://${follower.address}`;
  const { code, output } = await musterWith(
    { MUSTER_PASSWORD: ADMIN_PASSWORD },
    "backup",
    "--server",
    url,
    file,
  );
  load.running = false;
  await Promise.all(writing);
  assert.equal(code, 0, output);
  assert.notDeepEqual(load.acknowledged, before, "nothing was written meanwhile");
  Object.assign(context, { admins, status, before, folder, file, state: await readEveryKind(admins[0]) });
});
test.after(({ cluster }) => cluster?.stop());

async function restored(file) {
  const dataDir = join(temporaryDirectory(), "new", "data");
  const { code, output } = await musterWith({}, "restore", "--data-dir", dataDir, file);
  assert.equal(code, 0, output);
  return dataDir;
}

test("is private, and alone in its folder", ({ folder, file }) => {
  assert.deepEqual(readdirSync(folder), ["busy.backup"]);
  assert.equal(statSync(file).mode & 0o777, 0o600);
});

test("restores a standalone node with every kind of data, as of one instant", async ({
  file,
  state,
  before,
  admins,
}) => {
  const node = await startTestServer({ auth: "on", dataDir: await restored(file) });
  try {
    const admin = bearing(node, admins[0].token);
    assert.deepEqual(await readEveryKind(admin), state);
    const till = await logIn(node, "till", passwordOf("till"));
    await ok(till("GET /v3/client/cs/config", SHOP));
    assert.equal((await till("DELETE /v3/admin/cs/config", SHOP)).status, 403);

    for (const [writer, acknowledged] of before.entries()) {
      const { json } = await ok(admin("GET /v3/admin/ns/instance/list", { serviceName: `w${writer}` }));
      const steps = json.data.length;
      assert.ok(steps >= acknowledged, "a write from before the backup is missing");
      assert.equal(Math.max(...json.data.map(({ port }) => port)), steps, "the instances have a gap");
      const read = (step) => admin("GET /v3/admin/cs/config", stepOf(writer, step));
      for (let step = 0; step < steps; step++)
        assert.equal((await ok(read(step))).json.data.content, step + PADDING);
      assert.equal((await read(steps + 1)).status, 404, "the configs are from a later instant");
    }
  } finally {
    await node.stop();
  }
});

test("seeds a new cluster, which stays apart from the old one though it is listed", async (context) => {
  const { file, state, status, cluster, admins } = context;
  const ports = await freePorts(3);
  const members = ports.map((port) => `127.0.0.1:${port}`);
  const seed = { dataDir: await restored(file), members: [...members, ...cluster.address.split(",")] };
  const nodes = await Promise.all(
    ports.map((port, at) =>
      startTestServer({ auth: "on", placement: "single", ...SECRET, port, members, ...(at === 1 && seed) }),
    ),
  );
  try {
    await Promise.all(nodes.map((node) => node.ready()));
    const admin = await logIn(nodes[2]);
    const fresh = await eventually(async () => {
      const seen = await statusOf(admin);
      assert.deepEqual(seen.nodes.map(({ address, voter }) => voter && address).sort(), members.toSorted());
      return seen;
    });
    assert.notEqual(fresh.clusterId, status.clusterId);
    assert.ok(fresh.nodes.every(({ id }) => status.nodes.every((old) => old.id !== id)));
    assert.deepEqual(await readEveryKind(admin), state);

    await nodes[1].stop();
    await eventually(() => ok(admin("POST /v3/admin/cs/config", SHOP, { form: { content: "new: true" } })));
    assert.deepEqual(await readEveryKind(admins[0]), state);
    assert.equal((await statusOf(admins[0])).nodes.length, 3);
  } finally {
    await Promise.all(nodes.map((node) => node.stop()));
  }
});

test.run();
