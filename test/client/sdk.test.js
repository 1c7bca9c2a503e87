/* What the SDK does on any Nacos-compatible server. SDK_TEST_PEER names a launcher (docs/bench.md) to use in place of Muster. */

import * as assert from "uvu/assert";
import { freePort } from "../support/ports.js";
import { ServerProcess } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { at, becomes, closeClients, failure, newClient, ports } from "./support.js";

const peer = process.env.SDK_TEST_PEER;
const server = new ServerProcess({ port: await freePort() });
if (peer) server.commandLine = () => [peer, server.port, server.dataDir];
await server.spawn().ready();

const LANES = [
  { group: "stock", lane: false },
  { group: "lane", lane: true },
];
const test = suite("the SDK");
test.after.each(closeClients);
test.after(() => server.stop("SIGKILL"));

for (const lane of LANES) {
  const connect = (options) => newClient({ servers: server.address, timeoutMs: 20_000, ...lane, ...options });
  const story = (title, tell) => test(`${lane.group}: ${title}`, tell);

  story("registering adds to a client's instances, and deregistering takes from them", async () => {
    const { naming } = connect();
    const listed = async () => ports(await naming.query("orders"));
    assert.is(await naming.register("orders", at(1)), "done");
    await Promise.all([naming.register("orders", [at(2), at(3)]), naming.register("orders", at(4))]);
    await becomes(listed, [1, 2, 3, 4]);
    assert.ok((await naming.services()).includes("orders"));
    await naming.deregister("orders", [at(1), at(2), at(4)]);
    await becomes(listed, [3]);
    await naming.deregister("orders");
    await becomes(listed, []);
  });

  story("a subscriber hears what was added, changed and removed in its clusters", async () => {
    const [provider, consumer] = [connect(), connect()];
    const heard = [];
    await consumer.naming.subscribe("stock", () => Promise.reject(new Error("a bug")));
    await consumer.naming.subscribe(
      "stock",
      ({ added, changed, removed }) => heard.push([added, changed, removed].map(ports)),
      { clusters: ["DEFAULT"] },
    );
    assert.equal(heard, [[[], [], []]]);
    await provider.naming.register("stock", [at(1), at(2, { clusterName: "other" })]);
    await becomes(() => heard[1], [[1], [], []]);
    await provider.naming.register("stock", at(1, { metadata: { zone: "é" } }));
    await becomes(() => heard[2], [[], [1], []]);
    await provider.close();
    await becomes(() => heard[3], [[], [], [1]]);
    assert.is(consumer.warnings[0], "a listener failed: a bug");
  });

  story("only a healthy instance with some weight is chosen", async () => {
    const { naming } = connect();
    assert.is((await failure(naming.choose("pay"))).code, "no-instance");
    await naming.register("pay", [
      at(1, { weight: 0 }),
      at(2, { healthy: false }),
      at(3),
      at(4, { enabled: false }),
    ]);
    await becomes(async () => ports(await naming.instances("pay")), [1, 2, 3]);
    for (let round = 0; round < 50; round++) assert.is((await naming.choose("pay")).port, 3);
  });

  story("a refused registration leaves the earlier ones as they were", async () => {
    const { naming } = connect();
    await naming.register("mail", at(1));
    assert.is((await failure(naming.register("mail", at(70_000)))).errorCode, 400);
    await naming.register("mail", at(2));
    await becomes(async () => ports(await naming.query("mail")), [1, 2]);
  });

  story("a persistent instance outlives its client", async () => {
    const [provider, { naming }] = [connect(), connect()];
    const listed = async () => (await naming.query("db")).map(({ ephemeral }) => ephemeral);
    await provider.naming.registerPersistent("db", at(server.port));
    await provider.close();
    await becomes(listed, [false]);
    await naming.deregisterPersistent("db", at(server.port));
    await becomes(listed, []);
  });

  story("a listener follows a config from absent to removed", async () => {
    const [{ config }, reader] = [connect(), connect({ namespace: "public" })];
    const heard = [];
    await reader.config.listen("app.yaml", (now) => heard.push(now?.content));
    await config.publish("app.yaml", "a: 一", { type: "yaml" });
    await becomes(() => heard, [undefined, "a: 一"]);
    const { md5, type } = await config.get("app.yaml");
    assert.is(type, "yaml");
    assert.is(await config.compareAndSet("app.yaml", md5, "a: 2"), true);
    assert.is(await config.compareAndSet("app.yaml", md5, "a: 3"), false);
    await becomes(() => heard.at(-1), "a: 2");
    await config.remove("app.yaml");
    await becomes(() => heard, [undefined, "a: 一", "a: 2", undefined]);
    assert.is(await config.get("app.yaml"), undefined);
  });

  story("namespaces are apart", async () => {
    const [here, there] = [connect({ namespace: "here" }), connect({ namespace: "there" })];
    await here.config.publish("own", "mine");
    await here.naming.register("own", at(1));
    await becomes(
      async () => [(await here.config.get("own"))?.content, ports(await here.naming.query("own"))],
      ["mine", [1]],
    );
    assert.equal([await there.config.get("own"), await there.naming.query("own")], [undefined, []]);
  });
}

test("applications work through a crash of the server, and even start during it", async () => {
  const worlds = [];
  for (const lane of LANES) {
    const options = {
      servers: server.address,
      cacheDir: temporaryDirectory(),
      protectFromEmpty: true,
      ...lane,
    };
    const [app, earlier] = [newClient(options), newClient(options)];
    const heard = [];
    await app.naming.register("web", at(1));
    await app.config.publish("web.json", "before");
    await app.config.listen("web.json", (config) => heard.push(config?.content));
    await becomes(() => heard.at(-1), "before");
    for (const { naming } of [app, earlier])
      await becomes(async () => ports(await naming.instances("web")), [1]);
    await earlier.config.get("web.json");
    await earlier.close();
    worlds.push({ options, app, heard });
  }

  await server.stop("SIGKILL");
  for (const world of worlds) {
    world.late = newClient(world.options);
    for (const { naming, config } of [world.app, world.late]) {
      assert.is((await naming.choose("web")).port, 1);
      const { content, source } = await config.get("web.json");
      assert.equal([content, source], ["before", "snapshot"]);
    }
    assert.is(await world.late.naming.register("web", at(2)), "deferred");
  }

  await server.spawn().ready();
  for (const { options, app, late, heard } of worlds) {
    for (const { naming } of [app, late])
      await becomes(async () => ports(await naming.instances("web")), [1, 2]);
    await newClient(options).config.publish("web.json", "after");
    await becomes(() => heard.at(-1), "after");
    // Its instance goes with it, so it had been registered anew and was not merely remembered.
    await app.close();
    await becomes(async () => ports(await late.naming.instances("web")), [2]);
  }
});

test.run();
