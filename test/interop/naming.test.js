import { rejects } from "node:assert/strict";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import {
  assertNeverMissing,
  GROUP,
  instance,
  listed,
  portsOf,
  pushed,
  query,
  subscribe,
} from "./support/checks.js";
import { killOnceSaved, loseEverything } from "./support/nodes.js";
import { Sdk } from "./support/sdk.js";
import { interopSuite } from "./support/suite.js";

const { eachSdk, allSdks, run } = interopSuite("naming over gRPC", { since: "2.0" });

eachSdk("an instance is listed as registered until it deregisters", async ({ sdk, address, name }) => {
  const naming = await sdk.naming(address);
  assert.equal(await query(naming, name), []);

  const orders = instance(8001, {
    weight: 2.5,
    clusterName: "east",
    metadata: { zone: "杭州 🚀", none: "" },
  });
  await naming.registerInstance(name, orders);
  await listed(naming, name, [8001]);
  assert.equal(await query(naming, name), [
    {
      ...orders,
      instanceId: `127.0.0.1#8001#east#${GROUP}@@${name}`,
      serviceName: `${GROUP}@@${name}`,
      healthy: true,
      enabled: true,
      ephemeral: true,
    },
  ]);

  await naming.deregisterInstance(name, orders);
  await listed(naming, name, []);
});

eachSdk("a subscriber is pushed each change", async ({ sdk, address, name }) => {
  const [consumer, steady, changing] = await Promise.all([1, 2, 3].map(() => sdk.naming(address)));
  // Old SDKs poll a service every few seconds while it is empty, which could pass for a push.
  await steady.registerInstance(name, instance(8001));
  const listener = await subscribe(sdk, consumer, name);
  await pushed(listener, [8001]);

  await changing.registerInstance(name, instance(8002));
  await pushed(listener, [8001, 8002]);

  await changing.registerInstance(name, instance(8002, { weight: 7 }));
  await eventually(() =>
    assert.is(listener.events.at(-1).instances.find(({ port }) => port === 8002).weight, 7),
  );

  await changing.registerInstance(name, instance(8003));
  await pushed(listener, [8001, 8003]);

  await changing.deregisterInstance(name, instance(8003));
  await pushed(listener, [8001]);

  await steady.shutDown();
  await pushed(listener, []);
});

eachSdk(
  "a service can be subscribed to before it exists, and again later",
  async ({ sdk, address, name }) => {
    const naming = await sdk.naming(address);
    const first = await subscribe(sdk, naming, name);
    await naming.registerInstance(name, instance(8001));
    await pushed(first, [8001]);

    await naming.unsubscribe(name, GROUP, [], first);
    const second = await subscribe(sdk, naming, name);
    await naming.registerInstance(name, instance(8002));
    await pushed(second, [8002]);
  },
);

eachSdk("queries and pushes keep to the clusters asked for", async ({ sdk, address, name }) => {
  const [east, west] = await Promise.all([1, 2].map(() => sdk.naming(address)));
  await east.registerInstance(name, instance(8001, { clusterName: "east" }));
  await west.registerInstance(name, instance(8002, { clusterName: "west" }));
  await listed(east, name, [8001, 8002], { clusters: ["east", "west"] });
  await listed(east, name, [8002], { clusters: ["west"] });

  const listener = await subscribe(sdk, east, name, ["west"]);
  await pushed(listener, [8002]);
  await west.registerInstance(name, instance(8003, { clusterName: "west" }));
  await pushed(listener, [8003]);
});

eachSdk("groups and namespaces keep services of one name apart", async ({ sdk, address, name }) => {
  const [naming, staging] = await Promise.all([
    sdk.naming(address),
    sdk.naming(address, { namespace: name }),
  ]);
  await naming.registerInstance(name, instance(8001));
  await naming.registerInstance(name, "billing", instance(8002));
  await staging.registerInstance(name, instance(8003));

  await listed(naming, name, [8001]);
  await listed(naming, name, [8002], { group: "billing" });
  await listed(staging, name, [8003]);
});

eachSdk(
  "unhealthy instances are listed as such, and disabled ones not at all",
  async ({ sdk, address, name }) => {
    const [naming, disabled, unhealthy] = await Promise.all([1, 2, 3].map(() => sdk.naming(address)));
    await disabled.registerInstance(name, instance(8003, { enabled: false }));
    await unhealthy.registerInstance(name, instance(8002, { healthy: false }));
    await naming.registerInstance(name, instance(8001));

    await listed(naming, name, [8001, 8002]);
    assert.equal(portsOf(await naming.selectInstances(name, GROUP, false, false)), [8002]);
    assert.is((await naming.selectOneHealthyInstance(name, GROUP, false)).port, 8001);
  },
);

eachSdk("a group's services are listed in pages", async ({ sdk, address, name }) => {
  const naming = await sdk.naming(address, { namespace: name });
  const services = ["cart", "orders", "stock"];
  for (const service of services) await naming.registerInstance(service, "shop", instance(8001));
  await naming.registerInstance("ledger", "billing", instance(8001));

  const pages = await Promise.all([1, 2, 3].map((page) => naming.getServicesOfServer(page, 2, "shop")));
  assert.equal(
    pages.map(({ data, count }) => `${data.length} of ${count}`),
    ["2 of 3", "1 of 3", "0 of 3"],
  );
  assert.equal(pages.flatMap(({ data }) => data).sort(), services);
});

eachSdk(
  "a batch is registered, and then part of it deregistered",
  async ({ sdk, address, name }) => {
    const naming = await sdk.naming(address);
    const listener = await subscribe(sdk, naming, name);
    const batch = [8001, 8002, 8003].map((port) => instance(port));
    await naming.batchRegisterInstance(name, GROUP, batch);
    await pushed(listener, [8001, 8002, 8003]);

    await naming.batchDeregisterInstance(name, GROUP, [instance(8002)]);
    await pushed(listener, [8001, 8003]);
  },
  { since: "2.2" },
);

eachSdk("60 KiB of metadata is pushed whole, and 70 KiB is refused", async ({ sdk, address, name }) => {
  const naming = await sdk.naming(address);
  const listener = await subscribe(sdk, naming, name);
  const metadata = { methods: "m".repeat(60 * 1024) };
  await naming.registerInstance(name, instance(8001, { metadata }));
  await pushed(listener, [8001]);
  assert.equal(listener.events.at(-1).instances[0].metadata, metadata);

  const tooLarge = instance(8002, { metadata: { methods: "m".repeat(70 * 1024) } });
  await rejects(naming.registerInstance(name, tooLarge), /ErrCode:400.*metadata/i);
  await listed(naming, name, [8001]);
});

allSdks("a killed application's instance is withdrawn", async ({ sdks, address, name }) => {
  const doomed = await Sdk.start(sdks.at(-1).version);
  try {
    await (await doomed.naming(address)).registerInstance(name, instance(8001));
    const listeners = await Promise.all(
      sdks.map(async (sdk) => subscribe(sdk, await sdk.naming(address), name)),
    );
    for (const listener of listeners) await pushed(listener, [8001]);

    await doomed.kill();
    for (const listener of listeners) await pushed(listener, []);
  } finally {
    await doomed.kill();
  }
});

const RESTARTS = {
  "a clean stop": (node) => node.restart("SIGTERM"),
  "a kill": killOnceSaved,
  "a crash that loses the disk": loseEverything,
};

for (const [outage, restart] of Object.entries(RESTARTS)) {
  allSdks(`SDKs register and subscribe again after ${outage}`, async ({ sdks, nodes: [node], name }) => {
    const ports = sdks.map((_, index) => 8001 + index);
    const listeners = await Promise.all(
      sdks.map(async (sdk, index) => {
        const naming = await sdk.naming(node.address);
        await naming.registerInstance(name, instance(ports[index]));
        return subscribe(sdk, naming, name);
      }),
    );
    for (const listener of listeners) await pushed(listener, ports);
    const heardBefore = listeners.map(({ events }) => events.length);

    await restart(node, name, ports.length);

    const newcomer = await sdks[0].naming(node.address);
    await listed(newcomer, name, ports);
    // One of the changes could be found by an SDK's occasional poll, but not both.
    for (const port of [9001, 9002]) {
      await newcomer.registerInstance(name, instance(port));
      for (const listener of listeners) await pushed(listener, [...ports, port]);
    }
    if (restart !== loseEverything) assertNeverMissing(listeners, heardBefore, ports);
  });
}

run();
