import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CHECKPOINT_NAME } from "#src/storage/checkpoint-file.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { metric } from "../support/server.js";
import { neverMissed, patiently, withRig } from "./rig.js";

const ORDERS = service("orders");
const IP = "127.0.0.7";
const at = (...ports) => ports.map((port) => `${IP}:${port}`).sort();

/** Runs `body` on started nodes. Its connections are closed afterwards. */
function withNodes(size, env, body) {
  return withRig(size, async (rig) => {
    for (const node of rig.nodes) Object.assign(node.env, { MUSTER_REBALANCE_MS: "0" }, env);
    await rig.start();
    const connections = [];
    const connect = async (node) => connections[connections.push(await connectNaming(node.address)) - 1];
    const provide = async (node, port, metadata) => {
      const provider = await connect(node);
      await provider.register(ORDERS, { ip: IP, port, metadata });
      return provider;
    };
    const subscribe = async (node) => {
      const subscriber = await connect(node);
      subscriber.lists.unshift(await subscriber.subscribe(ORDERS));
      return subscriber;
    };
    try {
      await body({ rig, provide, subscribe });
    } finally {
      await Promise.all(connections.map((connection) => connection.close()));
    }
  });
}

async function http(node, method, path, query) {
  const search = new URLSearchParams({ serviceName: "orders", ...query });
  const response = await fetch(`http://${node.address}/nacos/v1/ns/instance${path}?${search}`, { method });
  assert.is(response.status, 200);
  return response.text();
}

const hostsOn = async (node) => JSON.parse(await http(node, "GET", "/list"));

function listed(nodes, ports) {
  return patiently(async () => {
    for (const node of nodes) assert.equal(addressesOf(await hostsOn(node)), at(...ports));
  });
}

test("a standalone node that is stopped or killed lists its providers until their grace ends", () =>
  withNodes(
    1,
    { MUSTER_GRACE_MS: "5000", MUSTER_CHECKPOINT_MS: "100" },
    async ({ rig, provide, subscribe }) => {
      const [node] = rig.nodes;
      await provide(node, 1);
      await provide(node, 2);
      await node.restart("SIGTERM");
      neverMissed(await subscribe(node), [1, 2]);
      await patiently(async () => assert.ok(await metric(node, "muster_checkpoints_total", "whole")));
      await node.restart("SIGKILL");
      const subscriber = await subscribe(node);
      await provide(node, 1);
      await subscriber.pushed(at(1));
      neverMissed(subscriber, [1]);
    },
  ));

test("providers stay listed, with their overrides, through a move, a rolling restart, a lost disk and the death of all nodes", () =>
  withNodes(3, { MUSTER_CHECKPOINT_MS: "100" }, async ({ rig, provide, subscribe }) => {
    const [a, b, c] = rig.nodes;
    const beaters = Array.from({ length: 20 }, (_, index) => 100 + index);
    const everyone = [1, ...beaters];
    await provide(a, 1, { home: "a" });
    for (const port of beaters) await http(rig.nodes[port % 3], "POST", "", { ip: IP, port });
    await listed(rig.nodes, everyone);
    await http(b, "PUT", "", { ip: IP, port: 1, weight: 7 });

    const subscribers = await Promise.all(rig.nodes.map(subscribe));
    let serving = rig.nodes;
    let turn = 0;
    const beatAll = async () => {
      for (const port of beaters) {
        const answer = await http(serving[turn++ % serving.length], "PUT", "/beat", { ip: IP, port });
        assert.is(JSON.parse(answer).code, 10200);
      }
    };
    let provider;
    for (const [node, next, signal] of [
      [a, b, "SIGTERM"],
      [b, c, "SIGKILL"],
      [c, a, "SIGKILL"],
    ]) {
      await node.stop(signal);
      serving = rig.others(node);
      if (node === c) node.dataDir += "/empty";
      // On a busy machine a start can take longer than an instance may go without a beat.
      await beatAll();
      const started = rig.start([node]).then(() => true);
      while (!(await Promise.race([started, sleep(5000)]))) await beatAll();
      serving = rig.nodes;
      subscribers.push(await subscribe(node));
      provider = await provide(next, 1, { home: next.address });
      await beatAll();
    }
    await patiently(async () => {
      for (const node of rig.nodes) {
        const host = (await hostsOn(node)).hosts.find(({ port }) => port === 1);
        assert.equal([host.weight, host.metadata], [7, { home: a.address }]);
      }
    });
    for (const subscriber of subscribers) neverMissed(subscriber, everyone);

    await provider.close();
    await listed(rig.nodes, beaters);

    await Promise.all(rig.nodes.map((node, index) => provide(node, index + 2, { last: `word-${index}` })));
    await beatAll();
    await patiently(() => {
      for (const { dataDir } of rig.nodes) {
        const saved = readFileSync(join(dataDir, CHECKPOINT_NAME), "latin1");
        assert.ok(rig.nodes.every((_, index) => saved.includes(`word-${index}`)));
      }
    });
    await rig.kill();
    await rig.start();
    for (const node of rig.nodes) neverMissed(await subscribe(node), [2, 3, 4, ...beaters]);
  }));

test("a cut link is bridged, a partition heals, and a dead node's providers go after their grace", () =>
  withNodes(3, { MUSTER_GRACE_MS: "1000" }, async ({ rig, provide, subscribe }) => {
    const [a, b, c] = rig.nodes;
    const [onA, onB] = [await provide(a, 1), await provide(b, 2), await provide(c, 3)];
    await listed(rig.nodes, [1, 2, 3]);

    const subscriber = await subscribe(c);
    rig.cut((from, to) => ![from, to].includes(b));
    await provide(a, 4);
    await listed(rig.nodes, [1, 2, 3, 4]);
    await patiently(async () => assert.is(await metric(c, "muster_peer_reachable", a.address), 0));
    // Longer than the grace, in which an owner taken for dead would be dropped.
    await sleep(2000);
    neverMissed(subscriber, [1, 2, 3]);

    rig.isolate(a);
    await Promise.all([onA.close(), onB.close(), provide(a, 5), provide(b, 6)]);
    await listed([a], [4, 5]);
    await listed([b, c], [3, 6]);
    subscriber.lists.length = 0;
    rig.heal();
    await listed(rig.nodes, [3, 4, 5, 6]);
    assert.not.ok(subscriber.lists.some(({ hosts }) => hosts.some(({ port }) => port <= 2)));

    const expire = async (value) => {
      const url = `http://${b.address}/nacos/v1/ns/operator/switches?entry=expireInstance&value=${value}`;
      await patiently(async () => assert.ok((await fetch(url, { method: "PUT" })).ok));
    };
    await expire(false);
    await rig.kill([a]);
    await patiently(async () => assert.is(await metric(c, "muster_distro_owners_in_grace"), 1));
    const pausedFor = () => metric(c, "muster_expiry_paused_seconds_total");
    const pastGrace = (await pausedFor()) + 2;
    await patiently(async () => assert.ok((await pausedFor()) > pastGrace));
    await listed([c], [3, 4, 5, 6]);
    await expire(true);
    await subscriber.pushed(at(3, 6));
  }));

test.run();
