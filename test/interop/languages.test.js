import { createHash } from "node:crypto";
import * as assert from "uvu/assert";
import { ok } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { suite } from "../support/uvu.js";
import { assertNeverMissing, GROUP, instance, portsOf, pushed, told } from "./support/checks.js";
import { addressesOf, killAll, startClusterWithLogin } from "./support/cluster.js";
import { DRIVERS, startDriver } from "./support/drivers.js";
import { atOnce, LAUNCHER } from "./support/nodes.js";
import { runsSlow } from "./support/slow.js";

const test = suite("the Go, Python and Rust SDKs, with login, on three nodes");
const CHINESE = '问候: "你好，世界 🌏"\r\n折扣: 100% + a&b=c\n';
const chosen = DRIVERS.filter(({ title, slow }) => !slow || runsSlow(`the ${title} SDK`));
let sdks = [];
let cluster;
let names = 0;

const md5 = (text) => createHash("md5").update(text).digest("hex");

/** The SDKs differ in their defaults, so every field is given. */
function host(port, fields) {
  const usual = {
    weight: 1,
    clusterName: "DEFAULT",
    metadata: {},
    ephemeral: true,
    enabled: true,
    healthy: true,
  };
  return instance(port, { ...usual, ...fields });
}

function connect(sdk, nodes, settings) {
  return sdk.open({ servers: addressesOf(nodes), ...cluster.account, ...settings });
}

/** A writer on one node and a reader on another, so that everything crosses the cluster. */
async function pair(sdk, settings) {
  const [first, second] = cluster.nodes;
  return [await connect(sdk, [first], settings), await connect(sdk, [second], settings)];
}

function listed(client, name, ports, args) {
  return eventually(async () => assert.equal(portsOf(await client.query(name, args)), ports));
}

function reads(client, name, content) {
  return atOnce(async () => assert.is(await client.get(name), content));
}

async function publishes(writer, reader, name, content) {
  assert.is(await writer.publish(name, { content }), true);
  await reads(reader, name, content);
}

/** The SDKs listen in the background. A change that came sooner would be found without a push, or by Rust not at all. */
function listenedTo(config) {
  return eventually(async () => {
    const { json } = await ok(cluster.admin("GET /v1/cs/configs/listener", config));
    assert.not.equal(json.lisentersGroupkeyStatus, {});
  });
}

/** Some SDKs answer `false` to a refusal, and others throw. */
async function assertRefused(call, reason) {
  const outcome = await call.catch((error) => error);
  if (outcome instanceof Error) assert.match(outcome.message, reason, outcome.message);
  else assert.is(outcome, false);
}

function eachSdk(promise, scenario, { grpcOnly, needsLogin } = {}) {
  for (const driver of DRIVERS.filter(({ overHttp }) => !(grpcOnly && overHttp))) {
    const add = chosen.includes(driver) && !(needsLogin && LAUNCHER) ? test : test.skip;
    add(`${driver.title}: ${promise}`, () => scenario(sdks[chosen.indexOf(driver)], `case${names++}`));
  }
}

test.before(async () => {
  sdks = await Promise.all(chosen.map(startDriver));
  cluster = await startClusterWithLogin(["public", "shop"]);
});
test.after(() => Promise.all([...sdks.map((sdk) => sdk.end()), killAll(cluster?.nodes ?? [])]));

eachSdk("an instance is registered, queried, pushed and deregistered", async (sdk, name) => {
  const [provider, consumer] = await pair(sdk);
  const listener = await consumer.subscribe(name);
  const sent = host(8001, { weight: 2.5, clusterName: "east", metadata: { 机房: "杭州 🌏", empty: "" } });
  assert.is(await provider.register(name, { instance: sent }), true);
  await pushed(listener, [8001]);
  await listed(consumer, name, [8001]);
  for (const [seen] of [listener.events.at(-1).instances, await consumer.query(name)])
    for (const field of Object.keys(sent)) assert.equal(seen[field], sent[field], field);

  assert.is(await provider.deregister(name, { instance: sent }), true);
  await pushed(listener, []);
  await listed(consumer, name, []);
});

eachSdk("a persistent instance is registered and deregistered", async (sdk, name) => {
  const [provider, consumer] = await pair(sdk);
  // A port that is open, because a server may probe it.
  const database = host(cluster.nodes[0].port, { ephemeral: false });
  assert.is(await provider.register(name, { instance: database }), true);
  await listed(consumer, name, [database.port]);
  assert.is((await consumer.query(name))[0].ephemeral, false);
  assert.is(await provider.deregister(name, { instance: database }), true);
  await listed(consumer, name, []);
});

eachSdk(
  "a batch replaces the one before it, and its service is in the group's list",
  async (sdk, name) => {
    const [provider, consumer] = await pair(sdk);
    const group = `group-${name}`;
    for (const ports of [
      [8001, 8002, 8003],
      [8002, 8004],
    ]) {
      assert.is(await provider.batch(name, { group, instances: ports.map((port) => host(port)) }), true);
      await listed(consumer, name, ports, { group });
    }
    assert.equal(await consumer.services(undefined, { group }), [name]);
  },
  { grpcOnly: true },
);

for (const namespace of [undefined, "shop"]) {
  eachSdk(
    `a config in ${namespace ?? "the default namespace"} is published, heard and removed`,
    async (sdk, name) => {
      const [writer, reader] = await pair(sdk, { namespace });
      const config = { dataId: name, group: GROUP, tenant: namespace ?? "" };
      assert.is(await reader.get(name), "");
      if (sdk.hearsOnlyEdits) await publishes(writer, reader, name, "first");
      // A third client, because Rust reads from its cache what it listens to.
      const listener = await (await connect(sdk, [cluster.nodes[2]], { namespace })).listen(name);
      await listenedTo(config);
      for (const content of ["plain", CHINESE]) {
        await publishes(writer, reader, name, content);
        await told(listener, content);
      }
      await atOnce(async () => assert.is((await cluster.admin("GET /v1/cs/configs", config)).text, CHINESE));

      assert.is(await writer.remove(name), true);
      await reads(reader, name, "");
      if (!sdk.hearsOnlyEdits) await told(listener, "");
    },
  );
}

eachSdk(
  "compare-and-set refuses a stale digest",
  async (sdk, name) => {
    const [first, second] = await pair(sdk);
    assert.is(await first.publish(name, { content: CHINESE }), true);
    assert.is(await second.publish(name, { content: "won", casMd5: md5(CHINESE) }), true);
    await assertRefused(first.publish(name, { content: "lost", casMd5: md5(CHINESE) }), /md5/i);
    await reads(first, name, "won");
  },
  { grpcOnly: true },
);

eachSdk(
  "a wrong password, or another's namespace, reads and changes nothing",
  async (sdk, name) => {
    const refusal = /403|Forbidden|privilege|access token|not permitted|login is required/i;
    for (const [tenant, settings] of [
      ["shop", { password: "wrong" }],
      ["vault", {}],
    ]) {
      const config = { dataId: name, group: GROUP, tenant };
      await ok(cluster.admin("POST /v1/cs/configs", { ...config, content: "secret" }));
      // Python gives up when it cannot log in. The others go on without a token.
      const stranger = connect(sdk, cluster.nodes.slice(0, 1), { namespace: tenant, ...settings });
      for (const [method, args] of [
        ["get"],
        ["publish", { content: "mine" }],
        ["register", { instance: host(8001) }],
      ])
        await assertRefused(
          stranger.then((client) => client[method](name, args)),
          refusal,
        );
      assert.is((await cluster.admin("GET /v1/cs/configs", config)).text, "secret");
      const service = await cluster.admin("GET /v1/ns/instance/list", {
        serviceName: name,
        namespaceId: tenant,
      });
      assert.equal(service.json.hosts, []);
    }
  },
  { needsLogin: true },
);

/** For each of these ports, the ids of the connections that have registered it. */
async function publishersOf(serviceName, ports) {
  const { json } = await ok(cluster.admin("GET /v2/ns/client/service/publisher/list", { serviceName }));
  return ports.map((port) => json.data.filter((each) => each.port === port).map(({ clientId }) => clientId));
}

/** Patient, because an SDK may notice a lost connection only at its next health check, and then back off. */
function heardByAll(news, hasHeard) {
  return eventually(() => {
    const behind = sdks.filter((_, at) => !hasHeard(at)).map(({ title }) => title);
    assert.is(behind.length, 0, `${behind.join(", ")} did not hear of ${news}`);
  }, 90_000);
}

test("every SDK moves, with its instance and listeners, while each node in turn is killed", async () => {
  const { nodes } = cluster;
  const name = "rolling";
  // The clients so far know one node each, and would spend the test knocking at it.
  await Promise.all(sdks.map((sdk) => sdk.end()));
  sdks = await Promise.all(chosen.map(startDriver));
  const ports = sdks.map((_, index) => 8001 + index);
  const grpcPorts = ports.filter((_, index) => !sdks[index].overHttp);
  const clients = await Promise.all(sdks.map((sdk) => connect(sdk, nodes)));
  const lists = await Promise.all(clients.map((client) => client.subscribe(name)));
  const allList = (expected) =>
    heardByAll(expected, (at) => `${portsOf(lists[at].events.at(-1)?.instances ?? [])}` === `${expected}`);
  await publishes(clients[0], clients.at(-1), name, "first");
  const contents = await Promise.all(clients.map((client) => client.listen(name)));
  const hasContent = (at, content) => sdks[at].mayGoDeaf || contents[at].events.at(-1) === content;
  for (const [index, client] of clients.entries())
    await client.register(name, { instance: host(ports[index]) });
  await allList(ports);
  const heardBefore = lists.map(({ events }) => events.length);
  const firstConnections = await eventually(async () => {
    const ids = await publishersOf(name, grpcPorts);
    assert.ok(ids.every(({ length }) => length === 1));
    return ids.flat();
  });

  for (const [index, node] of nodes.entries()) {
    await node.stop("SIGKILL");
    for (const [turn, client] of clients.entries()) {
      const content = `${sdks[turn].title} without node ${index}`;
      await eventually(async () => assert.is(await client.publish(name, { content }), true));
      await heardByAll(content, (at) => sdks[at].hearsOnlyEdits || hasContent(at, content));
    }
    const newcomer = await connect(sdks[0], [nodes.at(index - 1)]);
    await newcomer.register(name, { instance: host(9000) });
    await allList([...ports, 9000]);
    await newcomer.deregister(name, { instance: host(9000) });
    await allList(ports);
    await node.spawn().ready();
  }

  assert.is(await clients[0].publish(name, { content: "last" }), true);
  await heardByAll("last", (at) => hasContent(at, "last"));
  assertNeverMissing(lists, heardBefore, ports);
  // A dead node's instances stay listed for a while anyway, so only a new connection shows that an SDK sent its own again.
  await eventually(async () => {
    for (const [index, ids] of (await publishersOf(name, grpcPorts)).entries())
      assert.ok(
        ids.some((id) => id !== firstConnections[index]),
        `port ${grpcPorts[index]} was not registered again`,
      );
  });
});

test.run();
