import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startCluster } from "muster-registry";
import { AdminClient } from "#src/client/admin/index.js";
import { httpOf } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { metric } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { allEvents, at, musterAt } from "./support.js";

const test = suite("history and incidents in a cluster");
let cluster;
let nodes;
let admin;
test.before(async () => {
  cluster = await startCluster(3, {
    logLevel: "silent",
    healthChecks: "off",
    graceMs: 500,
    checkpointMs: 100,
    placement: "single",
  });
  nodes = cluster.nodes;
  admin = new AdminClient({ address: nodes[0].address });
});
test.after(() => cluster.stop());

const everywhere = (count) =>
  eventually(async () => {
    for (const node of nodes) assert.equal(await metric(node, "muster_instances"), count);
  });

test("what every node heard of is told once, through pages of any size", async () => {
  const provider = await connectNaming(nodes[1].address);
  await provider.registerBatch(
    service("many"),
    Array.from({ length: 600 }, (_, port) => at(port + 1)),
  );
  await everywhere(600);
  await provider.close();
  await everywhere(0);
  for (const limit of [97, 1000]) {
    const events = await allEvents(admin, { service: "many", limit });
    assert.equal(new Set(events.map(({ type, port }) => `${type} ${port}`)).size, 1200);
    assert.equal(events.length, 1200);
    const ids = events.map(({ id }) => id);
    assert.deepEqual(ids, ids.toSorted().reverse());
  }

  await httpOf(nodes[2])("POST /v1/cs/configs", { dataId: "once", group: "G", content: "x" });
  for (const node of nodes) await httpOf(node)("GET /v1/cs/configs", { dataId: "once", group: "G" });
  assert.deepEqual(
    (await allEvents(admin, { dataId: "once" })).map(({ change }) => change),
    ["created"],
  );
});

test("a client on another node is disconnected, with or without grace for its instances", async () => {
  for (const [port, unlist, told] of [
    [1, false, /within the grace period.*closed by an administrator/s],
    [2, true, /removed: an administrator disconnected its client/],
  ]) {
    const provider = await connectNaming(nodes[2].address);
    await provider.register(service("cut"), at(port));
    const [{ clientId }] = (await admin.events.list({ service: "cut", port })).events;
    await everywhere(1);
    assert.equal(await admin.incidents.disconnect(clientId, { unlist }), nodes[2].address);
    await provider.closed;
    await everywhere(0);
    assert.match((await admin.events.why({ name: "cut" }, at(port))).verdict, told);
  }
  await assert.rejects(admin.incidents.disconnect("nobody"), { isNotFound: true });
});

test("a log level is set for one node or all", async () => {
  const levels = async () => Object.fromEntries((await admin.incidents.logLevels()).map(Object.values));
  await admin.incidents.setLogLevel("error", nodes[1].address);
  const set = await levels();
  assert.deepEqual(
    nodes.map(({ address }) => set[address]),
    ["silent", "error", "silent"],
  );
  await admin.incidents.setLogLevel("error", undefined, 1);
  await eventually(async () =>
    assert.deepEqual(Object.values(await levels()), ["silent", "silent", "silent"]),
  );
  await assert.rejects(admin.incidents.setLogLevel("loud"), /level must be one of/);
});

test("the others tell why a killed node's instances went, and a pause of expiry holds them until it ends", async () => {
  const { address } = nodes[2];
  const provider = await connectNaming(address);
  await provider.registerBatch(service("orphans"), [at(1), at(2)]);
  await everywhere(2);
  await provider.registerBatch(service("orphans"), [at(1)]);
  await everywhere(1);
  const bystander = await connectNaming(nodes[0].address);
  await bystander.register(service("bystander"), at(1));
  const checkpoint = join(nodes[2].settings.dataDir, "ephemeral");
  await eventually(() => assert.ok(readFileSync(checkpoint).includes("bystander")));
  await admin.incidents.setExpiryPaused(true);
  await eventually(async () => {
    for (const node of nodes) assert.equal(await metric(node, "muster_expiry_paused"), 1);
  });
  await nodes[2].kill();
  await bystander.close();

  await eventually(async () => assert.equal(await metric(nodes[0], "muster_distro_owners_in_grace"), 1));
  const pausedFor = () => metric(nodes[0], "muster_expiry_paused_seconds_total");
  const vanishedAt = await pausedFor();
  await eventually(async () => assert.ok((await pausedFor()) >= vanishedAt + 1.5));
  const consumer = await connectNaming(nodes[0].address);
  assert.deepEqual(addressesOf(await consumer.query(service("orphans"))), ["127.0.0.1:1"]);
  await consumer.close();
  await eventually(() => admin.incidents.setExpiryPaused(false));

  const { verdict, unanswered } = await eventually(async () => {
    const story = await admin.events.why({ name: "orphans" }, at(1));
    assert.equal(story.state, "gone");
    assert.deepEqual(
      story.events.map(({ nodes }) => nodes.length),
      [2],
    );
    return story;
  });
  assert.deepEqual(unanswered, [address]);
  assert.ok(verdict.includes(`the node that owned it, ${address}, stopped, crashed or was cut off`), verdict);
  assert.ok(verdict.includes(`lost touch with ${address}`), verdict);
  assert.match((await admin.events.why({ name: "orphans" }, at(2))).verdict, /registered something else/);
  const { code, stdout, stderr } = await musterAt(nodes[0], "events --service orphans");
  assert.deepEqual(
    [code, stdout.trim().split("\n").length, stderr],
    [6, 3, `muster: no answer from ${address}\n`],
  );

  await (await cluster.restart(2)).ready();
  await eventually(async () => {
    const { events, unanswered } = await admin.events.list({ service: "orphans", types: ["register"] });
    assert.deepEqual([events.length, unanswered], [2, []]);
  });
  // The node came back with a stale copy. Mending that must not hide the real reason.
  const { events } = await admin.events.why({ name: "bystander" }, at(1));
  assert.deepEqual(
    events.map(({ type, reason }) => reason ?? type),
    ["disconnected", "register"],
  );
  const starts = await allEvents(admin, { types: ["node"] });
  assert.deepEqual(
    starts.filter(({ change }) => change === "recovered").map(({ nodes }) => nodes),
    [[address]],
  );
  const { id } = (await admin.cluster.status()).nodes.find((node) => node.address === address);
  assert.ok(starts.some(({ change, peerId }) => change === "peer-lost" && peerId === id));
});

test.run();
