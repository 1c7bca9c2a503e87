import * as assert from "uvu/assert";
import { GROUP, instance, listed, portsOf, pushed, query, subscribe } from "./support/checks.js";
import { loseEverything, udpPushesAckedDuring } from "./support/nodes.js";
import { interopSuite } from "./support/suite.js";

const { eachSdk, run } = interopSuite("naming over HTTP", { since: "1.4" });

/** The scenario is also handed the newest SDK, which speaks gRPC, as `modern`. */
function eachHttpSdk(promise, scenario) {
  eachSdk(promise, (fixture) => scenario({ ...fixture, modern: fixture.sdks.at(-1) }), { before: "2.0" });
}

const SHORT_LIVED = {
  "preserved.heart.beat.interval": "500",
  "preserved.heart.beat.timeout": "4000",
  "preserved.ip.delete.timeout": "5000",
};

eachHttpSdk(
  "an instance is the same over HTTP and gRPC until it deregisters",
  async ({ sdk, modern, address, name }) => {
    const [naming, observer] = await Promise.all(
      [sdk, modern].map((each) => each.naming(address, { namespace: name })),
    );
    const orders = instance(8001, { weight: 2.5, clusterName: "east", metadata: { zone: "杭州 a+b&c=d%" } });
    await naming.registerInstance("orders", "shop", orders);

    for (const client of [naming, observer]) {
      await listed(client, "orders", [8001], { group: "shop" });
      const [{ ip, port, weight, clusterName, metadata }] = await query(client, "orders", { group: "shop" });
      assert.equal({ ip, port, weight, clusterName, metadata }, orders);
      assert.equal(await client.getServicesOfServer(1, 10, "shop"), { data: ["orders"], count: 1 });
    }
    await listed(naming, "orders", [], { group: "shop", clusters: ["west"] });

    await naming.deregisterInstance("orders", "shop", orders);
    await listed(observer, "orders", [], { group: "shop" });
  },
);

eachHttpSdk("a subscriber is pushed changes over UDP", async ({ sdk, modern, nodes: [node], name }) => {
  const provider = await modern.naming(node.address);
  await provider.registerInstance(name, instance(8001));
  const listener = await subscribe(sdk, await sdk.naming(node.address), name);
  await pushed(listener, [8001]);

  await udpPushesAckedDuring(node, async () => {
    await provider.registerInstance(name, instance(8002));
    await pushed(listener, [8002]);
  });
});

eachHttpSdk(
  "an instance stays while it beats and expires when it stops",
  async ({ sdk, modern, address, name }) => {
    const [steady, stopping] = await Promise.all([1, 2].map(() => sdk.naming(address)));
    await steady.registerInstance(name, GROUP, instance(8001, { metadata: SHORT_LIVED }));
    await stopping.registerInstance(name, GROUP, instance(8002, { metadata: SHORT_LIVED }));
    const listener = await subscribe(modern, await modern.naming(address), name);
    await pushed(listener, [8001, 8002]);

    await stopping.shutDown();
    await pushed(listener, [8001]);
    for (const { instances } of listener.events) assert.is(portsOf(instances)[0], 8001);
  },
);

eachHttpSdk(
  "a beat brings an instance back after a crash that loses the disk",
  async ({ sdk, nodes: [node], name }) => {
    const naming = await sdk.naming(node.address);
    await naming.registerInstance(name, instance(8001, { metadata: SHORT_LIVED }));

    await loseEverything(node);

    await listed(naming, name, [8001]);
    assert.equal((await query(naming, name))[0].metadata, SHORT_LIVED);
  },
);

run();
