import nacos from "nacos";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { GROUP, instance, portsOf } from "./support/checks.js";
import { atOnce, startNodes, udpPushesAckedDuring } from "./support/nodes.js";
import { loudly } from "./support/suite.js";

const test = suite("the npm package nacos");
const silent = { debug() {}, info() {}, warn() {}, error() {} };
const clients = [];
let node;

test.before(
  loudly(async () => {
    [node] = await startNodes(1);
  }),
);
test.after.each(() => Promise.all(clients.splice(0).map((client) => client.close())));
test.after(() => node?.stop("SIGKILL"));

async function naming() {
  const client = new nacos.NacosNamingClient({ serverList: node.address, logger: silent });
  clients.push(client);
  await client.ready();
  return client;
}

/** NacosConfigClient wraps this class, and shares one instance among processes through the fixed port 7777. */
function config(options) {
  const client = new nacos.DataClient({
    serverAddr: node.address,
    cacheDir: temporaryDirectory(),
    ...options,
  });
  clients.push(client);
  return client;
}

test("an instance is listed as registered until it deregisters", async () => {
  const client = await naming();
  const hosts = () => client.getAllInstances("orders", "shop", "", false);
  const orders = instance(8001, { weight: 2.5, clusterName: "east", metadata: { zone: "杭州 a+b&c=d%" } });

  await client.registerInstance("orders", orders, "shop");
  await eventually(async () => {
    const [{ ip, port, weight, clusterName, metadata }] = await hosts();
    assert.equal({ ip, port, weight, clusterName, metadata }, orders);
  });

  // This client takes an empty list for a fault and keeps the last one, so an instance has to remain.
  await client.registerInstance("orders", instance(8002), "shop");
  await client.deregisterInstance("orders", orders, "shop");
  await eventually(async () => assert.equal(portsOf(await hosts()), [8002]));
});

test("a subscriber is pushed changes over UDP", async () => {
  const [provider, consumer] = await Promise.all([naming(), naming()]);
  let latest = [];
  await provider.registerInstance("stock", instance(8001));
  consumer.subscribe("stock", (hosts) => {
    latest = hosts;
  });
  await eventually(() => assert.equal(portsOf(latest), [8001]));

  await udpPushesAckedDuring(node, async () => {
    await provider.registerInstance("stock", instance(8002));
    await eventually(() => assert.equal(portsOf(latest), [8001, 8002]));
  });
});

test("content is read back exactly until it is removed", async () => {
  const client = config();
  const served = (content) => atOnce(async () => assert.is(await client.getConfig("app", GROUP), content));
  const content = 'greeting: "你好 🚀"\r\nquery: a+b&c=d%\n';

  await served(null);
  await client.publishSingle("app", GROUP, content);
  await served(content);
  await client.remove("app", GROUP);
  await served(null);
});

test("a long poll reports each change in its namespace", async () => {
  const [writer, reader] = [1, 2].map(() => config({ namespace: "staging" }));
  let latest;
  const flags = { dataId: "flags", group: GROUP };
  reader.subscribe(flags, (content) => {
    latest = content;
  });
  for (const content of ["one", "two", "three"]) {
    await writer.publishSingle("flags", GROUP, content);
    await eventually(() => assert.is(latest, content));
  }

  // Closing the client does not end a poll, which would go on retrying for 40 s once the server is gone.
  reader.unSubscribe(flags);
  await writer.remove("flags", GROUP);
  await eventually(() => assert.is(reader.getClient().isLongPulling, false));
});

test.run();
