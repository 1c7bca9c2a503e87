import assert from "node:assert";
import { test } from "uvu";
import { BACKLOG_PUBLICATIONS } from "#src/distro/feed.js";
import { SERVICES } from "./discovery.js";
import { hostAt, keepListed, keepUnlisted, populate, story } from "./stories.js";

function beatOnlyTo(provider, ...nodes) {
  provider.chooseNode = () => provider.world.cluster.chance.pick(nodes);
  return provider;
}

story(
  "both sides of a partition serve their own, and agree within 10 s of healing",
  3,
  ({ cluster, world, nodes: [a, b, c], network }) => {
    const providersOn = (...side) =>
      side.flatMap((node) =>
        [1, 2, 3].flatMap(() => [world.grpc(node), beatOnlyTo(world.http(node), ...side)]),
      );
    const sides = [[a], [b, c]].map((nodes) => ({ nodes, providers: providersOn(...nodes) }));
    cluster.until(() => world.lists());
    network.isolate(a);
    const removed = [];
    for (const { nodes, providers } of sides) {
      removed.push(...providers.splice(0, 2));
      keepListed(world, [...providers], nodes);
      providers.push(...providersOn(...nodes));
    }
    cluster.run(10_000);
    for (const provider of removed) provider.exit();
    for (const provider of world.alive) provider.change();
    cluster.run(110_000);
    for (const { nodes, providers } of sides) assert.ok(world.lists(nodes, providers));

    keepUnlisted(world, removed);
    network.heal();
    cluster.until(() => world.lists(), 10_000);
    keepListed(world, world.alive);
    cluster.run(20_000);
    for (const provider of world.alive) provider.change();
    cluster.until(() => world.lists(), 100);
  },
);

for (const cutMs of [18_000, 33_000]) {
  story(
    `a node cut off from its beats for ${cutMs / 1000} s harms no instance on healing`,
    3,
    ({ cluster, world, nodes: [a, b, c], network }) => {
      const providers = Array.from({ length: 20 }, () => beatOnlyTo(world.http(b), b, c));
      cluster.until(() => world.lists());
      keepListed(world, providers, [b, c]);
      network.isolate(a);
      cluster.run(cutMs);
      network.heal();
      cluster.until(() => world.lists() && world.holdsNothingElse(), 30_000);
    },
  );
}

story(
  "what was deregistered on one side does not come back from the other",
  3,
  ({ cluster, world, nodes: [a, b, c], network }) => {
    const providers = Array.from({ length: 20 }, () => world.http(b));
    cluster.until(() => world.lists());
    network.isolate(a);
    for (const provider of providers) provider.exit(b);
    cluster.until(() => world.lists([b, c]), 2000);
    keepUnlisted(world, providers, [b, c]);
    cluster.run(6000);
    assert.ok(a.run.core.own.size > 0);
    network.heal();
    cluster.until(() => world.lists(), 10_000);
  },
);

for (const ways of [1, 2]) {
  story(
    `two nodes cut apart ${ways === 1 ? "one way" : "both ways"} hear each other through the third`,
    3,
    ({ cluster, world, nodes: [a, , c], network }) => {
      keepListed(world, populate(world));
      network.cut(a, c);
      if (ways === 2) network.cut(c, a);
      cluster.run(60_000);
      const added = [world.grpc(a), world.grpc(c)];
      cluster.until(() => world.lists(), 100);
      for (const provider of added) provider.exit();
      cluster.until(() => world.lists(), 100);
      network.heal();
      cluster.run(10_000);
      assert.ok(
        cluster.nodes.every(({ run }) =>
          [...run.distro.core.peers.values()].every(({ feeds }) => feeds.size === 1),
        ),
      );
    },
  );
}

story("digests find and mend a copy that has drifted", 3, ({ cluster, world, nodes: [a, b] }) => {
  const providers = [world.grpc(a), world.grpc(a)];
  cluster.until(() => world.lists());
  const copy = b.run.core.copies.get(a.run.core.own.owner.epoch);
  const [lost, altered] = copy.publications();
  b.run.core.amend(lost, [], "silent");
  b.run.core.amend(altered, [{ ...altered.instances[0], metadataJson: "{}" }], "replaced");
  const stray = { ...providers[0].instance, ip: "127.9.9.9" };
  b.run.core.apply(copy, {
    clientId: "stray",
    kind: "connection",
    state: "live",
    service: SERVICES[0],
    instances: [stray],
    sequence: 99,
    atMs: 0,
    reason: "replaced",
  });
  assert.ok(!world.lists());
  cluster.until(() => world.lists(), 1500);
  assert.ok(b.run.distro.core.counts.repairs > 0);
});

story("a frozen peer delays no other, and catches up", 3, ({ cluster, world, nodes: [a, b, c] }) => {
  c.freeze(20_000);
  for (let count = 0; count < 20; count++) {
    const provider = world.grpc(a);
    cluster.run(5);
    assert.ok(hostAt(b, provider));
    cluster.run(995);
  }
  cluster.until(() => world.lists(), 3000);
});

story(
  "clients come and go for minutes with the peers out of reach, and nothing piles up",
  3,
  ({ cluster, world, nodes: [a], network }) => {
    const { instance } = world.grpc(a);
    cluster.until(() => world.lists());
    network.isolate(a);
    const { core, distro } = a.run;
    const passer = [{ ...instance, ip: "127.9.9.9" }];
    const lettersBefore = distro.counts.lost;
    for (let second = 0; second < 120; second++) {
      for (let count = 0; count < 1000; count++) {
        core.connections.publish(`${second}-${count}`, SERVICES[1], passer);
        core.connections.closed(`${second}-${count}`, "disconnected");
      }
      cluster.run(1000);
      for (const { backlog } of distro.core.peers.values()) assert.ok(backlog <= BACKLOG_PUBLICATIONS);
    }
    assert.equal(distro.core.counts.droppedBacklogs, 2);
    assert.ok(distro.counts.lost - lettersBefore <= 2 * 120, "retries back off");
    assert.ok(Buffer.concat(a.files.checkpoint).length < 2 ** 20);
    world.grpc(a);
    network.heal();
    cluster.until(() => world.lists() && world.holdsNothingElse(), 10_000);
  },
);

test.run();
