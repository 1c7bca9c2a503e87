import assert from "node:assert";
import { test } from "uvu";
import { allReady, keepListed, keepUnlisted, populate, story } from "./stories.js";
import { Writer } from "./writer.js";

function holdBack(world, durationMs) {
  for (const provider of world.providers) provider.awayUntilMs = world.cluster.nowMs + durationMs;
}

for (const size of [1, 3]) {
  for (const [how, end] of [
    ["stop", (node) => node.run.stop()],
    ["crash", (node) => node.cutPower()],
  ]) {
    story(
      `after a ${how} of all of ${size}, lists stay whole, and the dead go within 30 s`,
      size,
      ({ cluster, world, nodes }) => {
        const [dead, ...living] = populate(world);
        cluster.run(how === "crash" ? 3500 : 0);
        keepListed(world, living);
        holdBack(world, 60_000);
        for (const node of nodes) end(node);
        dead.goSilent();
        cluster.run(40_000);
        const pushes = world.pushes;
        for (const node of nodes) {
          node.start();
          cluster.run(cluster.chance.between(0, 500));
        }
        allReady(cluster);
        holdBack(world, 5000);
        cluster.until(() => world.lists(), 30_000);
        cluster.run(10_000);
        assert.ok(world.pushes > pushes);
      },
    );
  }
}

story("a node that comes back alone lists the whole cluster's instances", 3, ({ cluster, world, nodes }) => {
  const providers = populate(world);
  cluster.run(3500);
  keepListed(world, providers);
  for (const node of nodes) node.kill();
  nodes[0].start();
  allReady(cluster);
  cluster.run(40_000);
  assert.ok(world.lists());
});

story(
  "a node that was long away does not bring back what its checkpoint holds",
  3,
  ({ cluster, world, nodes: [a] }) => {
    const providers = populate(world);
    cluster.run(3500);
    a.kill();
    cluster.run(5000);
    const leavers = providers.splice(0, 20);
    for (const provider of leavers) provider.exit();
    cluster.run(60_000);
    keepUnlisted(world, leavers);
    keepListed(world, providers);
    a.start();
    allReady(cluster);
    cluster.run(5000);
  },
);

story(
  "a node and its providers die together, and are gone within 45 s",
  3,
  ({ cluster, world, nodes: [a, b, c] }) => {
    const providers = populate(world);
    const lost = providers.filter(({ ip, clientId }) => a.run.core.own.client(clientId ?? `${ip}:80#true`));
    keepListed(
      world,
      providers.filter((provider) => !lost.includes(provider)),
    );
    a.cutPower();
    for (const provider of lost) provider.goSilent();
    cluster.run(24_000);
    assert.ok(
      [b, c].every(({ run }) => run.core.copies.get(a.run.core.own.owner.epoch).size === lost.length),
    );
    cluster.until(() => world.lists() && world.holdsNothingElse(), 21_000);
  },
);

for (const [how, end] of [
  ["stopped", (node) => node.run.stop()],
  ["killed", (node) => node.kill()],
]) {
  story(
    `no instance leaves a list while each node in turn is ${how} and started`,
    3,
    ({ cluster, world, nodes }) => {
      cluster.run(cluster.chance.pick([0, 30_000]));
      keepListed(world, populate(world));
      for (const node of nodes) {
        holdBack(world, cluster.chance.pick([0, 4000]));
        end(node);
        cluster.run(cluster.chance.pick([10, 5000]));
        node.start();
        allReady(cluster);
      }
      cluster.until(() => world.lists() && world.holdsNothingElse(), 45_000);
    },
  );
}

story(
  "instances stay listed, and writes work within 10 s, when one node and then all move to new addresses",
  3,
  ({ cluster, world, nodes }) => {
    keepListed(world, populate(world));
    for (const movers of [nodes.slice(0, 1), nodes]) {
      cluster.run(3500);
      for (const node of movers) {
        node.kill();
        node.address = `new-${node.address}`;
      }
      for (const node of nodes) node.setSeeds({ addresses: nodes.map(({ address }) => address) });
      for (const node of movers) node.start();
      const writer = new Writer(cluster, "127.9.9.9", () => movers[0]);
      cluster.until(() => writer.acknowledged.length > 0, 10_000);
      writer.finish();
      allReady(cluster);
      world.grpc(movers[0]);
      cluster.until(() => world.lists(), 10_000);
    }
  },
);

for (const size of [1, 3]) {
  story(
    `when one, and then all, of ${size} return where no name leads for 30 s, writes work within 10 s of the names`,
    size,
    ({ cluster, nodes, network }) => {
      const [{ clusterId }] = nodes.map(({ status }) => status);
      const writer = new Writer(cluster, "127.9.9.9", () => nodes[0]);
      for (const movers of [nodes.slice(0, 1), nodes]) {
        for (const node of movers) node.kill();
        network.drops = (from, to) => movers.includes(from) || movers.includes(to);
        for (const node of movers) node.start();
        cluster.run(30_000);
        network.heal();
        const before = writer.acknowledged.length;
        cluster.until(() => writer.acknowledged.length > before, 10_000);
      }
      writer.finish();
      for (const { status } of nodes) assert.equal(status.clusterId, clusterId);
    },
  );
}

story(
  "no instance leaves a list while two of three nodes are stopped, killed and started at random",
  3,
  ({ cluster, world, nodes: [, ...mortals] }) => {
    const { chance } = cluster;
    const beaters = Array.from({ length: 20 }, () => {
      const metadata = { "preserved.heart.beat.interval": `${Math.round(chance.between(2000, 7000))}` };
      return world.http(world.anyReady(), undefined, { metadata });
    });
    keepListed(world, [...beaters, ...populate(world, 1)]);
    for (let step = 0; step < 12; step++) {
      const node = chance.pick(mortals);
      if (!node.isUp) node.start();
      else if (chance.odds(0.4)) node.run.stop();
      else node[chance.pick(["kill", "cutPower"])]();
      cluster.run(chance.spread(100, 20_000));
    }
    for (const node of mortals) if (!node.isUp) node.start();
    cluster.until(() => world.ready.length === 3 && world.lists() && world.holdsNothingElse(), 45_000);
  },
);

story(
  "a node that is back from a power cut at once waits for peers that still write to its last run",
  3,
  ({ cluster, world, nodes: [a] }) => {
    keepListed(world, populate(world));
    world.refusesConnections = false;
    a.cutPower();
    a.files.checkpoint = undefined;
    cluster.run(1100);
    a.start();
    allReady(cluster);
    cluster.run(100);
    assert.ok(world.lists());
  },
);

story(
  "a node that lost its disk is ready only once it lists everything",
  3,
  ({ cluster, world, nodes: [a] }) => {
    keepListed(world, populate(world));
    holdBack(world, 15_000);
    a.wipe();
    a.start();
    allReady(cluster);
    cluster.until(() => world.lists() && world.holdsNothingElse(), 45_000);
  },
);

story(
  "no instance leaves a list while the cluster grows to five and shrinks to three",
  3,
  ({ cluster, world, nodes }) => {
    keepListed(world, populate(world));
    for (const node of cluster.add(2)) node.start();
    cluster.settle();
    allReady(cluster);
    keepListed(world, populate(world));
    cluster.run(10_000);
    for (const node of nodes.slice(0, 2)) {
      const { id } = node;
      node.run.stop();
      cluster.until(() => cluster.outcomeOf(nodes[4].command("removeMember", { id })).ok);
    }
    cluster.until(() => world.lists() && world.holdsNothingElse(), 45_000);
    for (const { run } of cluster.running) assert.equal(run.distro.core.peers.size, 2);
  },
);

story(
  "a late letter from a run that was never heard does not shut out the present one",
  2,
  ({ cluster, world, nodes: [a, b] }) => {
    const provider = world.grpc(a);
    cluster.until(() => world.lists());
    keepListed(world, [provider]);
    const { core } = b.run.distro;
    const [peer] = core.peers.values();
    core.read(peer, { ...peer.letter, epoch: "an earlier run", offers: [], parts: [] });
    provider.change();
    cluster.until(() => world.lists(), 7000);
    cluster.run(40_000);
  },
);

test.run();
