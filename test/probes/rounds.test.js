import { test } from "uvu";
import * as assert from "uvu/assert";
import { HealthCheckRounds, MOST_IN_FLIGHT } from "#src/probes/health-check-rounds.js";
import { ManualClock } from "../support/manual-clock.js";

/** No socket is opened: `answer` gives each probe's outcome, or nothing to leave it under way. */
function rig({ count = 1, healthy = true, answer, isOurs = () => true }) {
  const clock = new ManualClock();
  const service = { instances: new Map(), clusters: new Map() };
  for (let port = 1; port <= count; port++) {
    service.instances.set(`127.0.0.1:${port}`, { ip: "127.0.0.1", port, cluster: "DEFAULT", healthy });
  }
  const services = new Map([["orders", service]]);
  const [probed, hanging, found] = [[], [], []];
  const rounds = new HealthCheckRounds(
    clock,
    { healthCheckIntervalMs: 3000, healthChecksPerSecond: 500 },
    {
      services: () => services,
      isOurs,
      probe(target, done) {
        const outcome = answer(probed.push(target) - 1);
        if (outcome) clock.defer(() => done({ outcome }));
        else hanging.push(done);
      },
      found: (check) => found.push(check),
    },
  );
  const run = (times = 1) => {
    for (let round = 0; round < times; round++) {
      rounds.startRound();
      clock.advance(3000);
    }
  };
  return { clock, service, rounds, probed, hanging, found, run };
}

test("a clear refusal counts at once, and other results only three times in a row", () => {
  for (const [healthy, outcome, probes] of [
    [true, "down", 1],
    [true, "failed", 3],
    [false, "passed", 3],
  ]) {
    const { run, probed, found } = rig({ healthy, answer: () => outcome });
    run(2);
    assert.equal([found.length, probed.length], [1, probes], outcome);
  }
});

test("a pass between failures starts the count again", () => {
  const { run, found, probed } = rig({ answer: (index) => (index % 3 === 2 ? "passed" : "failed") });
  run(4);
  assert.equal([found.length, probed.length], [0, 12]);
});

test("this node's own trouble changes nobody's health", () => {
  const { run, found, probed } = rig({ answer: () => "inconclusive" });
  run(5);
  assert.equal([found.length, probed.length], [0, 5]);
});

test("a result is dropped if its instance or checker changed, or checks were abandoned, meanwhile", () => {
  const interruptions = [
    ({ service }) => service.instances.set("127.0.0.1:1", { ...service.instances.get("127.0.0.1:1") }),
    ({ service }) => service.clusters.set("DEFAULT", { checker: { type: "NONE" } }),
    ({ rounds }) => rounds.abandon(),
  ];
  for (const interrupt of interruptions) {
    const world = rig({ answer: () => undefined });
    world.run();
    interrupt(world);
    world.hanging[0]({ outcome: "down" });
    assert.equal(world.found, []);
  }
});

test("a cluster's settings choose the port, or no check at all", () => {
  const { run, service, probed } = rig({ answer: () => "passed" });
  service.clusters.set("DEFAULT", { checker: { type: "NONE" } });
  run();
  service.clusters.set("DEFAULT", { checker: { type: "TCP" }, checkPort: 77, useInstancePort: false });
  run();
  assert.equal(probed, [{ ip: "127.0.0.1", port: 77, checker: { type: "TCP" } }]);
});

test("100,000 instances are checked at the set rate, each once a round, and only this node's share", () => {
  const isOurs = (endpoint) => endpoint.endsWith("0");
  const { clock, rounds, probed } = rig({ count: 100_000, answer: () => "passed", isOurs });
  rounds.startRound();
  clock.advance(10_000);
  assert.is(probed.length, 5000);
  clock.advance(20_000);
  assert.is(probed.length, 10_000);
  assert.is(new Set(probed.map(({ port }) => port)).size, 10_000);
});

test("instances that never answer hold a bounded number of connections", () => {
  const { run, hanging } = rig({ count: 1000, answer: () => undefined });
  run(3);
  assert.is(hanging.length, MOST_IN_FLIGHT);
});

test.run();
