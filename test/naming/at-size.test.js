import assert from "node:assert/strict";
import { isWatched, WatchedTally } from "#src/distro/watched.js";
import { times } from "#src/load/workload.js";
import { clientStretch, registrationStretch } from "#src/naming/client-views.js";
import { traceEffect } from "#src/naming/effect-trace.js";
import { Naming } from "#src/naming/naming.js";
import { describeSome, hostAddresses, serviceSummary } from "#src/naming/views.js";
import { suite } from "../support/uvu.js";

const test = suite("the registry at size");

const COUNT = 5000;
const ORDERS = "n@@g@@orders";
const PLAIN = {
  ip: "127.0.0.1",
  cluster: "DEFAULT",
  weight: 1,
  healthy: true,
  enabled: true,
  instanceId: "",
  metadataJson: "{}",
};
const instanceAt = (port) => ({ ...PLAIN, port });

/** `turns` runs a step and all that it leaves for later, and gives how many changes each turn made. */
function registry() {
  const deferred = [];
  const clock = { wallMs: () => 0, monotonicMs: () => 0, defer: (task) => deferred.push(task) };
  const events = [];
  let changes = 0;
  const naming = new Naming(clock, "epoch", 0, {
    published(effect) {
      changes++;
      traceEffect({ emit: (event) => events.push(event) }, effect, naming.own);
    },
    listed: () => changes++,
    hostsChanged() {},
    doubted() {},
  });
  const turns = (step) => {
    const counts = [];
    for (let task = step; task; task = deferred.shift()) {
      changes = 0;
      task();
      counts.push(changes);
    }
    return counts;
  };
  return { naming, turns, events };
}

/** Instances that count how often their ports are read. */
function watchedBatch(fieldsAt = (port) => ({ port })) {
  const watch = { reads: 0 };
  const portOf = (port) => {
    watch.reads++;
    return port;
  };
  watch.instances = times(1000, fieldsAt).map(({ port, ...fields }) => ({
    ...PLAIN,
    ...fields,
    get port() {
      return portOf(port);
    },
  }));
  return watch;
}

const assertSliced = (counts) =>
  assert.ok(Math.max(...counts) <= COUNT / 4, `changes in each turn: ${counts}`);

test("a connection's many services go over several turns, and so do their names", () => {
  const { naming, turns } = registry();
  for (let at = 0; at < COUNT; at++) naming.connections.publish("large", `n@@g@@s${at}`, [instanceAt(1)]);
  assertSliced(turns(() => naming.connections.closed("large", "disconnected")));
  assert.equal(naming.registry.instanceCount, 0);
  assertSliced(turns(() => naming.dropServicesEmptyFor(0)));
  assert.equal(naming.catalog.count("n"), 0);

  naming.connections.publish("small", ORDERS, [instanceAt(1)]);
  naming.connections.closed("small", "disconnected");
  assert.equal(naming.registry.instanceCount, 0, "a small one goes at once");
});

test("a mass expiry takes several turns, and spares an instance that beats meanwhile", () => {
  const { naming, turns } = registry();
  const metadataJson = '{"preserved.ip.delete.timeout":"500"}';
  for (let port = 0; port < COUNT; port++)
    naming.heartbeats.register(ORDERS, { ...instanceAt(port), metadataJson });
  naming.heartbeats.tick();
  const last = instanceAt(COUNT - 1);
  assertSliced(
    turns(() => {
      naming.heartbeats.tick();
      naming.heartbeats.beat(ORDERS, last);
    }),
  );
  assert.deepEqual(
    naming.hosts(ORDERS).map(({ port }) => port),
    [last.port],
  );
  for (let tick = 0; tick < 2; tick++) turns(() => naming.heartbeats.tick());
  assert.deepEqual(naming.hosts(ORDERS), []);
});

test("work on each address of a batch does not walk the batch each time", () => {
  const { naming, events } = registry();
  const batch = watchedBatch();
  naming.connections.publish("old", ORDERS, times(1000, instanceAt));
  naming.connections.publish("new", ORDERS, batch.instances);
  naming.connections.closed("old", "disconnected");
  assert.equal(events.filter(({ stillListed }) => stillListed).length, 1000);
  for (let port = 0; port < 1000; port++) {
    naming.heartbeats.register(ORDERS, instanceAt(port));
    assert.deepEqual(
      hostAddresses(naming, ORDERS, [instanceAt(port)]).map((host) => host.port),
      [port],
    );
  }
  assert.ok(batch.reads < 50_000, `${batch.reads} reads`);
});

for (const field of ["instanceId", "cluster"]) {
  test(`a batch at one ip:port, whose instances differ in ${field}, is not walked for each of them`, () => {
    const { naming, events } = registry();
    const batches = [1, 2].map((weight) => watchedBatch((at) => ({ port: 1, weight, [field]: `v${at}` })));
    for (const { instances } of batches)
      for (const clientId of ["old", "new"]) naming.connections.publish(clientId, ORDERS, instances);
    assert.equal(events.filter(({ type }) => type === "register").length, 2 * 2000);
    naming.connections.closed("old", "disconnected");
    assert.equal(events.filter(({ stillListed }) => stillListed).length, 1000);
    for (const { reads } of batches) assert.ok(reads < 100_000, `${reads} reads`);
  });
}

test("stretches pass each client, and each of a client's instances, once", () => {
  const { naming } = registry();
  for (let at = 0; at < COUNT; at++) {
    naming.connections.publish("large", `n@@g@@s${at}`, [instanceAt(at)]);
    naming.heartbeats.register(ORDERS, instanceAt(at));
  }
  const all = (stretchFrom) => {
    const first = stretchFrom(0);
    const second = stretchFrom(first.next);
    assert.equal(second.next, undefined);
    return [...first.part, ...second.part];
  };
  const clients = all((from) => clientStretch(naming.registry, from));
  assert.deepEqual([clients.length, new Set(clients).size], [COUNT + 1, COUNT + 1]);
  const registrations = all((from) => registrationStretch(naming.own.client("large"), from));
  assert.deepEqual(
    registrations.map(({ port }) => port),
    times(COUNT, Number),
  );
});

test("one turn describes many small services, or one large one", () => {
  const { naming } = registry();
  const sizes = [1, 1, COUNT, COUNT];
  for (const [at, size] of sizes.entries())
    naming.connections.publish("c", `n@@g@@${at}`, times(size, instanceAt));
  const names = sizes.map((_, at) => ({ namespace: "n", group: "g", name: String(at) }));
  const described = (from) =>
    describeSome(naming, names.slice(from), serviceSummary).map(({ hostCount }) => hostCount);
  assert.deepEqual([described(0), described(2)], [[1, 1], [COUNT]]);
});

test("the bits of watched services follow those that come and go, though they share bits", () => {
  const keys = times(COUNT, (at) => `n@@g@@s${at}`);
  const tally = new WatchedTally();
  for (const key of keys) tally.note(key, true);
  for (const key of keys.splice(COUNT / 2)) tally.note(key, false);
  const bits = tally.take();
  assert.ok(keys.every((key) => isWatched(bits, key)));
  assert.equal(tally.take(), undefined);
  for (const key of keys) tally.note(key, false);
  assert.ok(tally.take().every((byte) => byte === 0));
});

test.run();
