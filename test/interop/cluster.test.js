import * as assert from "uvu/assert";
import { GRPC_PORT_OFFSET } from "#src/model/ports.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { startProxy } from "../support/tcp-proxy.js";
import {
  assertNeverMissing,
  GROUP,
  instance,
  listed,
  listen,
  publish,
  pushed,
  read,
  subscribe,
  told,
} from "./support/checks.js";
import { atOnce } from "./support/nodes.js";
import { interopSuite } from "./support/suite.js";

const { eachSdk, allSdks, run } = interopSuite("three nodes", { size: 3, since: "1.4" });

const addressesOf = (nodes) => nodes.map((node) => node.address).join();

eachSdk("a config written on any node is read and heard on all", async ({ sdk, nodes, name }) => {
  const configs = await Promise.all(nodes.map((node) => sdk.config(node.address)));
  const listeners = await Promise.all(configs.map((config) => listen(sdk, config, name)));
  const everywhere = async (content) => {
    await Promise.all(
      configs.map((config) => atOnce(async () => assert.is(await read(config, name), content))),
    );
    for (const listener of listeners) await told(listener, content);
  };

  for (const [index, config] of configs.entries()) {
    await publish(config, name, `from node ${index}`);
    await everywhere(`from node ${index}`);
  }
  assert.is(await configs[0].removeConfig(name, GROUP), true);
  await everywhere(null);
});

eachSdk(
  "a persistent instance is pushed and removed across nodes",
  async ({ sdk, nodes, name }) => {
    const namings = await Promise.all(nodes.map((node) => sdk.naming(node.address)));
    const listener = await subscribe(sdk, namings[2], name);
    const database = instance(nodes[0].port, { ephemeral: false });
    await namings[0].registerInstance(name, database);
    await pushed(listener, [database.port]);
    for (const naming of namings) await listed(naming, name, [database.port]);

    await namings[1].deregisterInstance(name, database);
    await pushed(listener, []);
    for (const naming of namings) await listed(naming, name, []);
  },
  { since: "2.0" },
);

allSdks(
  "an instance is listed once throughout when its provider changes node before the first one notices",
  async ({ sdks, nodes: [a, b, c], name }) => {
    const grpcSdks = sdks.filter((sdk) => !sdk.version.startsWith("1."));
    const ports = grpcSdks.map((_, index) => 8001 + index);
    const port = await freePort();
    const proxy = await startProxy({ port: port + GRPC_PORT_OFFSET, targetPort: a.port + GRPC_PORT_OFFSET });
    try {
      const providers = await Promise.all(grpcSdks.map((sdk) => sdk.naming(`127.0.0.1:${port}`)));
      for (const [index, provider] of providers.entries())
        await provider.registerInstance(name, instance(ports[index]));
      const listeners = await Promise.all(
        grpcSdks.map(async (sdk, index) => subscribe(sdk, await sdk.naming([b, c][index % 2].address), name)),
      );
      for (const listener of listeners) await pushed(listener, ports);
      const heardBefore = listeners.map(({ events }) => events.length);

      const abandoned = [...proxy.connections];
      proxy.targetPort = b.port + GRPC_PORT_OFFSET;
      for (const connection of abandoned) connection.abandon();
      await eventually(() => assert.not.ok(abandoned.some((one) => proxy.connections.has(one))), 60_000);
      // A change after the old connections have expired brings every listener a list that shows their effect.
      await (await sdks.at(-1).naming(a.address)).registerInstance(name, instance(9000));
      for (const listener of listeners) await pushed(listener, [...ports, 9000]);
      assertNeverMissing(listeners, heardBefore, ports);

      await Promise.all(providers.map((provider) => provider.shutDown()));
      for (const listener of listeners) await pushed(listener, [9000]);
    } finally {
      await proxy.close();
    }
  },
);

allSdks("listeners keep up while each node in turn is killed", async ({ sdks, nodes, name }) => {
  const configs = await Promise.all(sdks.map((sdk) => sdk.config(addressesOf(nodes))));
  const listeners = await Promise.all(sdks.map((sdk, index) => listen(sdk, configs[index], name)));

  for (const node of nodes) {
    await node.stop("SIGKILL");
    const content = `without ${node.address}`;
    await eventually(() => publish(configs.at(-1), name, content));
    for (const listener of listeners) await told(listener, content);
    await node.spawn().ready();
  }
});

// A node that stops cleanly first asks its clients to move.
for (const signal of ["SIGKILL", "SIGTERM"]) {
  allSdks(`instances stay listed while each node in turn gets a ${signal}`, async ({ sdks, nodes, name }) => {
    const grpcSdks = sdks.filter((sdk) => !sdk.version.startsWith("1."));
    const ports = grpcSdks.map((_, index) => 8001 + index);
    const providers = await Promise.all(grpcSdks.map((sdk) => sdk.naming(addressesOf(nodes))));
    for (const [index, provider] of providers.entries())
      await provider.registerInstance(name, instance(ports[index]));
    const listeners = await Promise.all(
      grpcSdks.map(async (sdk) => subscribe(sdk, await sdk.naming(addressesOf(nodes)), name)),
    );
    for (const listener of listeners) await pushed(listener, ports);
    const heardBefore = listeners.map(({ events }) => events.length);

    for (const [index, node] of nodes.entries()) {
      await node.stop(signal);
      const survivor = await sdks.at(-1).naming(nodes.at(index - 1).address);
      await survivor.registerInstance(name, instance(9000 + index));
      for (const listener of listeners) await pushed(listener, [...ports, 9000 + index]);
      await survivor.shutDown();
      for (const listener of listeners) await pushed(listener, ports);
      await node.spawn().ready();
    }

    assertNeverMissing(listeners, heardBefore, ports);
  });
}

run();
