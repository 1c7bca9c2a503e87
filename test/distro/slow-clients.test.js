import assert from "node:assert";
import { test } from "uvu";
import { allReady, hostAt, keepListed, keepUnlisted, populate, story } from "./stories.js";

/* The Python SDK registers again up to 30 s after it has reconnected. */

function slowOn(world, node) {
  const providers = [1, 2].map(() => world.grpc(node, world.services[0], { isSlow: true }));
  world.cluster.run(3500);
  return providers;
}

function heldBy(node, providers) {
  return providers.filter(({ ip, clientId }) => node.run.core.own.client(clientId ?? `${ip}:80#true`));
}

story(
  "a dead node's slow clients outlast its others, also on a node that restarts meanwhile",
  3,
  ({ cluster, world, nodes: [a, b, c] }) => {
    const lost = heldBy(a, populate(world));
    const [late, dead] = slowOn(world, a);
    keepListed(world, [late]);
    late.awayUntilMs = cluster.nowMs + 50_000;
    a.cutPower();
    for (const provider of [...lost, dead]) provider.goSilent();

    cluster.run(32_000);
    b.kill();
    b.start();
    allReady(cluster);
    for (const node of [b, c]) {
      assert.ok(lost.every((provider) => !hostAt(node, provider)));
      assert.ok(hostAt(node, dead));
    }
    cluster.until(() => !hostAt(b, dead) && !hostAt(c, dead), 30_000);
    cluster.until(() => world.lists() && world.holdsNothingElse(), 30_000);
  },
);

for (const [how, size, breakOff] of [
  ["was sent away", 3, (_node, providers) => providers.map((provider) => provider.reset(0))],
  ["lost a standalone node", 1, (node) => [node.kill(), node.start()]],
]) {
  story(`a slow client that ${how} has 30 s more`, size, ({ cluster, world, nodes }) => {
    const quick = world.grpc(nodes[0], world.services[0]);
    const [late, dead] = slowOn(world, nodes[0]);
    keepListed(world, [late]);
    breakOff(nodes[0], [quick, late, dead]);
    late.awayUntilMs = cluster.nowMs + 50_000;
    quick.goSilent();
    dead.goSilent();
    cluster.run(30_000);
    assert.ok(nodes.every((node) => !hostAt(node, quick) && hostAt(node, dead)));
    cluster.until(() => world.lists() && world.holdsNothingElse(), 30_000);
  });
}

story(
  "a cut that ends between the two graces leaves every list whole",
  3,
  ({ cluster, world, network, nodes: [a, b] }) => {
    const [quick] = heldBy(a, populate(world));
    const [stays, leaves] = slowOn(world, a);
    keepListed(world, [stays]);
    network.isolate(a);
    cluster.run(40_000);
    assert.ok(!hostAt(b, quick) && hostAt(b, leaves));
    leaves.exit();
    network.heal();
    cluster.until(() => world.lists(), 10_000);
  },
);

for (const deaths of [1, 2]) {
  story(
    `a slow client that deregisters elsewhere before its dead node is missed stays gone (${deaths} dead)`,
    3,
    ({ cluster, world, nodes: [a, b] }) => {
      const [provider] = slowOn(world, a);
      a.cutPower();
      provider.goSilent();
      const { service, ip, port } = provider;
      b.run.send("deregister", { clientId: "returned", service, named: { ip, port } });
      cluster.until(() => world.ready.every((node) => !hostAt(node, provider)), 6000);
      keepUnlisted(world, [provider]);
      if (deaths === 2) b.cutPower();
      cluster.run(65_000);
    },
  );
}

story(
  "a node that starts empty between the two graces loads the slow clients, however slow the network",
  3,
  ({ cluster, world, network, nodes: [a, b] }) => {
    b.kill();
    const [provider] = slowOn(world, a);
    a.cutPower();
    provider.goSilent();
    cluster.run(32_000);
    network.backlogMs = 300;
    b.start();
    allReady(cluster);
    assert.ok(hostAt(b, provider));
  },
);

test.run();
