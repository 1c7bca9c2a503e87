import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { suite } from "../support/uvu.js";
import { NodeClient, withClient } from "./requests.js";
import { openRig, patiently, raftMetric } from "./rig.js";

const EPHEMERAL = "InstanceRequest";

const test = suite("persistent instances on three nodes");
let rig;

test.before(async () => {
  rig = await openRig(3);
  for (const node of rig.nodes) node.env.MUSTER_SNAPSHOT_AFTER_KB = "512";
  await rig.start();
});
test.after(() => rig.close());

test("after a restart of the cluster, each node's first answer lists every persistent instance", async () => {
  const expected = {};
  const register = async (client, name, metadata) => {
    await client.register("orders", name, metadata);
    expected[name] = metadata;
  };
  const restartAndList = async (signal) => {
    await Promise.all(rig.nodes.map((node) => node.stop(signal)));
    const firstAnswer = (node) => withClient(node, (client) => client.instances("orders"));
    const lists = await Promise.all(rig.nodes.map(async (node) => firstAnswer(await node.spawn().ready())));
    assert.equal(lists, [expected, expected, expected]);
  };
  const snapshots = () => Promise.all(rig.nodes.map((node) => raftMetric(node, "snapshot_index")));

  const [node] = rig.nodes;
  await withClient(node, async (client) => {
    for (let at = 0; at < 100; at++) await register(client, `i${at}`, { zone: "a" });
    for (let at = 0; at < 100; at += 10) await register(client, `i${at}`, { zone: "b", edited: "yes" });
  });
  assert.equal(await snapshots(), [0, 0, 0]);
  await restartAndList("SIGKILL");

  await withClient(node, (client) => patiently(() => client.publish("filler", "x".repeat(600_000))));
  await patiently(async () => assert.ok((await snapshots()).every((index) => index > 110)));
  await restartAndList("SIGTERM");

  await withClient(node, async (client) => {
    await patiently(() => client.deregister("orders", "i10"));
    await client.register("orders", "i10", {});
    assert.equal(await client.instances("orders"), { ...expected, i10: {} });
  });
});

test("a service is ephemeral or persistent, and after a race every node has the same kind", async () => {
  const clients = rig.nodes.map((node) => new NodeClient(node));
  const [a, b] = clients;
  await Promise.all(clients.map((client) => client.connect()));

  await a.register("taken", "ephemeral", {}, EPHEMERAL);
  const refusal = await a.register("taken", "persistent").catch((error) => error);
  assert.is(refusal.errorCode, 400);
  assert.match(refusal.message, /ephemeral/);
  assert.equal(await a.currentInstances("taken"), { ephemeral: {} });
  assert.not((await b.currentInstances("taken")).persistent);

  for (let round = 0; round < 20; round++) {
    const service = `raced-${round}`;
    const [, persistent] = await Promise.allSettled([
      a.register(service, "ephemeral", {}, EPHEMERAL),
      b.register(service, "persistent"),
    ]);
    if (persistent.status === "fulfilled") {
      for (const client of clients) assert.equal(await client.currentInstances(service), { persistent: {} });
      continue;
    }
    // The ephemeral instance reached the other node first, so there was no race.
    assert.match(persistent.reason.message, /holds ephemeral instances/);
    for (const client of clients) {
      await eventually(async () => assert.equal(await client.currentInstances(service), { ephemeral: {} }));
    }
  }
});

test.run();
