import * as assert from "uvu/assert";
import { eventually } from "../../support/eventually.js";

export const GROUP = "DEFAULT_GROUP";

/** On loopback, because a server may probe what is registered with it. */
export function instance(port, fields) {
  return { ip: "127.0.0.1", port, ...fields };
}

export function portsOf(instances) {
  return instances.map(({ port }) => port).sort((a, b) => a - b);
}

/** Asks the server. The shorter forms of `getAllInstances` subscribe, and then answer from the SDK's cache. */
export function query(naming, service, { group = GROUP, clusters = [] } = {}) {
  return naming.getAllInstances(service, group, clusters, false);
}

export function listed(naming, service, ports, where) {
  return eventually(async () => assert.equal(portsOf(await query(naming, service, where)), ports));
}

export async function subscribe(sdk, naming, service, clusters = []) {
  const listener = sdk.listener();
  await naming.subscribe(service, GROUP, clusters, listener);
  return listener;
}

/** Waits until a naming listener's latest event lists these ports. */
export function pushed(listener, ports) {
  return eventually(() => {
    assert.ok(listener.events.length > 0, "the listener was never called");
    assert.equal(portsOf(listener.events.at(-1).instances), ports);
  });
}

/** Every list that a listener heard after its first `heardBefore` began with these ports, each once. */
export function assertNeverMissing(listeners, heardBefore, ports) {
  for (const [index, { events }] of listeners.entries()) {
    for (const { instances } of events.slice(heardBefore[index])) {
      assert.equal(portsOf(instances).slice(0, ports.length), ports, "a live instance went missing");
    }
  }
}

export function read(config, dataId, group = GROUP) {
  return config.getConfig(dataId, group, 3000);
}

/** The SDK answers `false` to a failed publish, and throws nothing. */
export async function publish(config, dataId, content, group = GROUP) {
  assert.is(await config.publishConfig(dataId, group, content), true, `${dataId} was not published`);
}

export async function listen(sdk, config, dataId) {
  const listener = sdk.listener();
  await config.addListener(dataId, GROUP, listener);
  return listener;
}

/** Waits until a config listener's latest content is this; `null` is a removal. */
export function told(listener, content) {
  return eventually(() => assert.is(listener.events.at(-1), content));
}
