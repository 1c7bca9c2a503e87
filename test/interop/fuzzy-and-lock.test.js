import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { GROUP, instance, publish } from "./support/checks.js";
import { interopSuite } from "./support/suite.js";

const { eachSdk, run } = interopSuite("fuzzy watch and lock", { since: "3.0" });

/** More than the server sends in one batch. */
function manyNames(prefix) {
  return Array.from({ length: 25 }, (_, index) => `${prefix}-${10 + index}`);
}

function heard(watcher, describe, changes) {
  return eventually(() => assert.equal(watcher.events.map(describe).sort(), changes.toSorted()));
}

eachSdk(
  "a fuzzy watch reports the matching configs, then additions and removals",
  async ({ sdk, address, name }) => {
    const [writer, reader] = await Promise.all([1, 2].map(() => sdk.config(address)));
    const existing = manyNames(name);
    for (const dataId of existing) await publish(writer, dataId, "content");

    const watcher = sdk.listener();
    const keys = await reader.fuzzyWatchWithGroupKeys(`${name}-*`, GROUP, watcher);
    assert.equal(
      keys.sort(),
      existing.map((dataId) => `${dataId}+${GROUP}+public`),
    );

    await publish(writer, `other-${name}`, "content");
    await publish(writer, `${name}-new`, "content", "billing");
    await publish(writer, `${name}-new`, "content");
    await writer.removeConfig(existing[0], GROUP);
    await heard(watcher, ({ changedType, dataId }) => `${changedType} ${dataId}`, [
      ...[...existing, `${name}-new`].map((dataId) => `ADD_CONFIG ${dataId}`),
      `DELETE_CONFIG ${existing[0]}`,
    ]);
  },
);

eachSdk("a fuzzy watch reports the matching services, then additions", async ({ sdk, address, name }) => {
  const [provider, consumer] = await Promise.all([1, 2].map(() => sdk.naming(address)));
  const existing = manyNames(name);
  for (const service of existing) await provider.registerInstance(service, instance(8001));

  const watcher = sdk.listener();
  const { data } = await consumer.fuzzyWatchWithServiceKeys(`${name}-*`, GROUP, watcher);
  assert.equal(
    data.sort(),
    existing.map((service) => `public@@${GROUP}@@${service}`),
  );

  await provider.registerInstance(`other-${name}`, instance(8001));
  await provider.registerInstance(`${name}-new`, instance(8001));
  await heard(
    watcher,
    ({ changeType, serviceName }) => `${changeType} ${serviceName}`,
    [...existing, `${name}-new`].map((service) => `ADD_SERVICE ${service}`),
  );
});

eachSdk("a lock has one holder until it is released or expires", async ({ sdk, address, name }) => {
  const [first, second] = await Promise.all([1, 2].map(() => sdk.locks(address)));
  const lock = (expiredTime) => ({ key: name, lockType: "NACOS_LOCK", expiredTime });

  assert.is(await first.lock(lock(600_000)), true);
  assert.is(await second.lock(lock(600_000)), false);
  assert.is(await first.unLock(lock(600_000)), true);
  assert.is(await second.lock(lock(200)), true);
  await eventually(async () => assert.is(await first.lock(lock(600_000)), true));
});

run();
