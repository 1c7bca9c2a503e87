import assert from "node:assert";
import { test } from "uvu";
import { SERVICES } from "./discovery.js";
import { CALLER } from "./providers.js";
import { allReady, commit, hostAt, keepListed, keepUnlisted, populate, story } from "./stories.js";

const [ORDERS] = SERVICES;
const everywhere = (world, provider, check) => world.ready.every((node) => check(hostAt(node, provider)));
const isGone = (host) => host === undefined;

story("a change reaches the other nodes within milliseconds", 3, ({ cluster, world, nodes }) => {
  const provider = world.grpc(nodes[0]);
  for (const step of ["change", "exit"]) {
    cluster.run(5);
    assert.ok(world.lists());
    cluster.run(100);
    provider[step]();
  }
  cluster.run(5);
  assert.ok(world.lists(nodes, []));
});

story(
  "a provider that is sent elsewhere stays listed, and goes at once when it exits",
  3,
  ({ cluster, world, nodes: [a, b] }) => {
    for (const staysMs of [50, 40_000]) {
      const provider = world.grpc(a);
      cluster.until(() => world.lists());
      const release = keepListed(world, [provider]);
      provider.reset(60_000);
      cluster.run(3000);
      assert.equal(b.run.core.registry.clients.get(provider.clientId).state, "grace");
      provider.connect(b);
      cluster.run(staysMs);
      assert.ok(world.lists(), "its new metadata shows");
      release();
      provider.exit();
      cluster.until(() => world.lists(), 50);
    }
  },
);

story(
  "a dead connection is probed as soon as its provider registers elsewhere",
  3,
  ({ cluster, world, nodes: [a, b] }) => {
    const provider = world.grpc(a);
    cluster.until(() => world.lists());
    keepListed(world, [provider]);
    provider.loseConnection();
    provider.connect(b);
    cluster.until(() => world.lists(), 50);
    cluster.until(() => world.holdsNothingElse(), 5500);
    cluster.run(30_000);
  },
);

story(
  "deregistering on a new connection ends the old one's grace",
  3,
  ({ cluster, world, nodes: [a, b] }) => {
    const provider = world.grpc(a);
    cluster.run(100);
    provider.reset(60_000);
    cluster.run(1000);
    b.run.send("deregister", { clientId: "new", service: ORDERS, named: { ip: provider.ip, port: 80 } });
    cluster.until(() => world.lists(world.ready, []), 50);
  },
);

story("silent providers turn unhealthy by 20 s and are gone by 35 s", 3, ({ cluster, world, nodes: [a] }) => {
  const [grpc, http] = [world.grpc(a), world.http(a)];
  cluster.run(7000);
  grpc.goSilent();
  http.goSilent();
  const unhealthyMs = cluster.until(() => everywhere(world, http, (host) => !host.healthy), 20_000);
  assert.ok(unhealthyMs > 9000);
  cluster.until(() => world.lists(), 35_000 - unhealthyMs);
});

story(
  "an override holds through reconnects and a restart, and expires after its instance",
  3,
  ({ cluster, world, nodes: [a, b] }) => {
    const [disabled, enabled] = [world.grpc(a), world.http(a, ORDERS, { enabled: false })];
    const override = ({ instance: { ip, port, cluster: name } }, edit) =>
      commit(cluster, b, {
        type: "override",
        service: ORDERS,
        addresses: [{ ip, port, cluster: name }],
        persistent: false,
        edit,
      });
    override(disabled, { enabled: false });
    override(enabled, { enabled: true, weight: 7 });
    cluster.run(500);
    const releases = [keepUnlisted(world, [disabled]), keepListed(world, [enabled])];
    for (const awayMs of [100, 5000]) {
      disabled.reset(awayMs);
      cluster.run(10_000);
    }
    const { node } = disabled.run;
    node.kill();
    node.start();
    cluster.run(100_000);
    assert.ok(everywhere(world, enabled, ({ weight }) => weight === 7));
    assert.ok(everywhere(world, disabled, (host) => host.enabled === false));

    for (const release of releases) release();
    disabled.exit();
    const count = () => a.machines.naming.services.get(ORDERS).overrides.size;
    assert.ok(cluster.until(() => count() === 1, 75_000) > 59_000);
  },
);

story(
  "an override does not expire while its instance may be on a node out of reach",
  3,
  ({ cluster, world, network }) => {
    const { leader, followers } = cluster;
    const provider = world.grpc(followers[0]);
    const addresses = [{ ip: provider.ip, port: 80, cluster: "DEFAULT" }];
    commit(cluster, leader, {
      type: "override",
      service: ORDERS,
      addresses,
      persistent: false,
      edit: { enabled: false },
    });
    network.isolate(followers[0]);
    cluster.run(120_000);
    assert.ok(isGone(hostAt(leader, provider)));
    network.heal();
    cluster.until(() => everywhere(world, provider, (host) => host?.enabled === false), 10_000);
  },
);

story(
  "when the two kinds race for a service, all nodes show the persistent one",
  3,
  ({ cluster, world, nodes: [a, b, c] }) => {
    const provider = world.grpc(a);
    const instance = { ...provider.instance, ip: "127.9.9.9" };
    commit(cluster, b, { type: "register", service: ORDERS, instance });
    cluster.until(() => world.lists(world.ready, [{ instance }]), 1000);
    const late = {};
    c.run.send(
      "registerHeartbeat",
      { service: ORDERS, instance: provider.instance, caller: CALLER },
      (outcome) => {
        late.outcome = outcome;
      },
    );
    assert.equal(cluster.outcomeOf(late).failure.code, "conflict");
    commit(cluster, b, { type: "deregister", service: ORDERS, ip: instance.ip, port: 80 });
    cluster.until(() => world.lists(), 1000);
  },
);

story(
  "each heartbeat instance is timed by one node, and the nodes share them",
  3,
  ({ cluster, world, nodes }) => {
    for (let count = 0; count < 150; count++) world.http(world.anyReady());
    cluster.run(6000);
    assert.ok(world.holdsNothingElse());
    for (const { run } of nodes) assert.ok(run.core.own.size > 25);
  },
);

story(
  "beating instances stay healthy while nodes stop, crash, return and join",
  3,
  ({ cluster, world, nodes: [a, b] }) => {
    const count = Number(process.env.DISCOVERY_BEATERS ?? 100);
    const providers = Array.from({ length: count }, () => world.http(world.anyReady()));
    cluster.until(() => world.lists());
    keepListed(world, providers);
    const steps = [
      () => a.run.stop(),
      () => a.start(),
      () => b.cutPower(),
      () => b.start(),
      () => cluster.add(1)[0].start(),
    ];
    for (const step of steps) {
      step();
      cluster.run(cluster.chance.pick([2000, 12_000, 35_000]));
    }
    cluster.until(() => world.ready.length === 4 && world.lists() && world.holdsNothingElse(), 40_000);
  },
);

story(
  "beating instances stay healthy when a node dies soon after taking them back",
  3,
  ({ cluster, world, nodes: [a] }) => {
    // So slow that the stand-in's old timer can run out between the death and the next beat.
    const metadata = { "preserved.heart.beat.interval": "9000" };
    const providers = Array.from({ length: 60 }, () => world.http(world.anyReady(), ORDERS, { metadata }));
    cluster.until(() => world.lists());
    keepListed(world, providers);
    a.run.stop();
    cluster.run(10_000);
    a.start();
    allReady(cluster);
    cluster.run(cluster.chance.between(4000, 9000));
    a.kill();
    cluster.run(10_000);
    cluster.until(() => world.lists() && world.holdsNothingElse());
  },
);

story("the owner of a forwarded heartbeat knows who sent it", 3, ({ cluster, world, nodes: [a, b] }) => {
  const events = [];
  Object.assign(b.run.trace, { enabled: true, emit: (event) => events.push(event) });
  const providers = Array.from({ length: 30 }, () => world.http(a));
  cluster.run(1000);
  const owned = b.run.core.own.size;
  for (const provider of providers) provider.exit(a);
  cluster.run(1000);
  assert.ok(owned > 0);
  assert.deepEqual(
    events.filter(({ caller }) => caller).map(({ type, caller }) => [type, caller]),
    ["register", "deregister"].flatMap((type) => Array(owned).fill([type, CALLER])),
  );
});

story("an instance that beats seldom outlives its node", 3, ({ cluster, world, nodes }) => {
  const metadata = {
    "preserved.heart.beat.interval": "60000",
    "preserved.heart.beat.timeout": "130000",
    "preserved.ip.delete.timeout": "140000",
  };
  const provider = world.http(nodes[0], ORDERS, { metadata });
  cluster.until(() => world.lists());
  keepListed(world, [provider]);
  nodes.find(({ run }) => run.core.own.size > 0).kill();
  cluster.run(70_000);
});

story("a node that stops hands its heartbeats over at once", 3, ({ cluster, world, nodes: [a, b, c] }) => {
  const providers = Array.from({ length: 30 }, () => world.http(b));
  cluster.until(() => world.lists());
  for (const provider of providers) provider.goSilent();
  a.run.stop();
  assert.equal(b.run.core.own.size + c.run.core.own.size, providers.length);
});

for (const thread of ["state", "acceptor"]) {
  story(`a stall of the ${thread} thread expires nobody`, 1, ({ cluster, world, nodes: [a] }) => {
    keepListed(world, populate(world));
    a.threads[thread].clock.stall(45_000);
    cluster.run(60_000);
    assert.ok(world.lists());
  });
}

story("shedding load pauses expiry, but not for good", 1, ({ cluster, world, nodes: [a] }) => {
  const provider = world.http(a);
  provider.goSilent();
  a.run.pulse.refusals = () => cluster.nowMs;
  cluster.run(60_000);
  assert.ok(hostAt(a, provider).healthy);
  cluster.until(() => world.lists(), 35_000);
});

story("the operator's switch pauses expiry and grace", 3, ({ cluster, world, nodes: [a, b, c] }) => {
  const providers = [world.grpc(a), world.http(b)];
  cluster.until(() => world.lists());
  for (const { run } of [b, c]) run.naming.pace.paused = true;
  for (const provider of providers) provider.goSilent();
  a.kill();
  cluster.run(100_000);
  assert.ok(world.lists([b, c], providers));
  for (const { run } of [b, c]) run.naming.pace.paused = false;
  cluster.until(() => world.lists(), 35_000);
});

story(
  "every thread's clock catches up with a node that runs an hour ahead",
  3,
  ({ cluster, nodes: [a, b] }) => {
    a.kill();
    a.wallOffsetMs = 7_200_000;
    a.start();
    allReady(cluster);
    cluster.run(2000);
    const fastMs = a.threads.acceptor.clock.wallMs();
    cluster.run(100);
    const aheadMs = b.run.pulse.time.nowMs() - fastMs;
    assert.ok(aheadMs > 0 && aheadMs < 1000, `${aheadMs} ms ahead`);
  },
);

story(
  "changes that no subscriber waits for travel in few letters, and hold up no other",
  3,
  ({ cluster, world, nodes: [a, b] }) => {
    const { instance } = world.grpc(a);
    const unwatched = "public@@G@@batch-jobs";
    const { counts } = a.run.distro;
    const before = counts.delivered;
    for (let weight = 1; weight <= 2000; weight++) {
      a.run.core.connections.publish("job", unwatched, [{ ...instance, weight }]);
      cluster.run(1);
    }
    assert.ok(counts.delivered - before < 40);
    world.grpc(a);
    cluster.run(5);
    assert.ok(world.lists());
    assert.equal(b.run.core.hosts(unwatched)[0].weight, 2000);
  },
);

test.run();
