import fc from "fast-check";
import { pack, unpack } from "msgpackr";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { NamingMachine } from "#src/naming/machine.js";

const SERVICE = "public@@G@@orders";
const at = (port, cluster = "DEFAULT") => ({ ip: "127.0.0.1", port, cluster });
const instance = (address) => ({
  ...address,
  weight: 1,
  healthy: true,
  enabled: true,
  instanceId: "",
  metadataJson: "{}",
});

/** `listed` is what a registry that follows the machine would hold. */
function setUp() {
  const listed = new Map();
  const machine = new NamingMachine({
    instanceChanged: (service, endpoint, held) =>
      held ? listed.set(`${service} ${endpoint}`, held) : listed.delete(`${service} ${endpoint}`),
    serviceChanged() {},
    serviceDeleted() {},
  });
  let index = 0;
  const apply = (command) => machine.apply(unpack(pack({ service: SERVICE, ...command })), ++index);
  return { machine, listed, apply };
}

const recordsOf = (iterator) => [...iterator].map((record) => JSON.stringify(record)).sort();

test("editing a deleted instance does not bring it back", () => {
  const { machine, apply } = setUp();
  apply({ type: "register", instance: instance(at(1)) });
  apply({ type: "deregister", ...at(1) });
  assert.is(
    apply({ type: "set-health", changes: [{ service: SERVICE, address: at(1), healthy: true }] }),
    "no-instance",
  );
  assert.is(
    apply({ type: "override", addresses: [at(1)], persistent: true, edit: { weight: 2 } }),
    "no-instance",
  );
  assert.is(machine.services.size, 0);
});

test("an override keeps what later edits leave alone, survives registering again, and goes with its instance", () => {
  const { machine, apply } = setUp();
  const override = (edit) => apply({ type: "override", addresses: [at(1)], persistent: true, edit });
  const overrides = () => [...machine.services.get(SERVICE).overrides.values()];
  apply({ type: "register", instance: instance(at(1)) });
  override({ weight: 5, metadata: { mode: "replace", json: '{"a":"1","b":"2"}' } });
  override({ metadata: { mode: "merge", json: '{"__proto__":"x"}' } });
  override({ enabled: false, metadata: { mode: "remove", json: '{"a":""}' } });
  apply({ type: "register", instance: instance(at(1)) });
  assert.equal(overrides(), [
    { ...at(1), weight: 5, enabled: false, metadataJson: '{"b":"2","__proto__":"x"}', version: 4 },
  ]);

  apply({ type: "deregister", ...at(1) });
  apply({ type: "register", instance: instance(at(1)) });
  assert.equal(overrides(), []);
});

test("an expiry decided before an edit does not undo it", () => {
  const { machine, apply } = setUp();
  const expire = (version) =>
    apply({ type: "expire-overrides", overrides: [{ service: SERVICE, address: at(1), version }] });
  apply({ type: "override", addresses: [at(1)], persistent: false, edit: { weight: 2 } });
  apply({ type: "override", addresses: [at(1)], persistent: false, edit: { enabled: false } });
  expire(1);
  assert.is(machine.services.size, 1);
  expire(2);
  assert.is(machine.services.size, 0);
});

const address = fc
  .tuple(fc.integer({ min: 1, max: 3 }), fc.constantFrom("a", "b"))
  .map(([port, cluster]) => at(port, cluster));
const settings = { protectThreshold: 0.5, metadataJson: "{}", ephemeral: false };
const command = fc
  .tuple(fc.constantFrom(SERVICE, "dev@@G@@other"), address, fc.boolean())
  .chain(([service, where, flag]) =>
    fc
      .constantFrom(
        { type: "register", instance: instance(where) },
        { type: "deregister", ...where },
        { type: "set-health", changes: [{ service, address: where, healthy: flag }] },
        { type: "override", addresses: [where], persistent: flag, edit: { enabled: flag } },
        { type: flag ? "create-service" : "update-service", settings },
        { type: "delete-service" },
        { type: "set-cluster", cluster: { name: where.cluster, checker: { type: "NONE" } } },
      )
      .map((fields) => ({ service, ...fields })),
  );

test("a snapshot ignores later entries, and restoring it over any state gives the same records and instances", () => {
  fc.assert(
    fc.property(fc.array(command), fc.array(command), (before, after) => {
      const source = setUp();
      before.forEach(source.apply);
      const expected = recordsOf(source.machine.snapshot());
      const expectedInstances = Object.fromEntries(source.listed);
      const snapshot = source.machine.snapshot();
      after.forEach(source.apply);

      const restoration = source.machine.restore(before.length);
      for (const record of snapshot) restoration.add(unpack(pack(record)));
      restoration.finish();
      assert.equal(recordsOf(source.machine.snapshot()), expected);
      assert.equal(Object.fromEntries(source.listed), expectedInstances);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.run();
