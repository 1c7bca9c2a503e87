import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { addressesOf, nodeSuite, service } from "../support/naming.js";

const test = nodeSuite("naming over gRPC", { acceptors: 2, emptyServiceMs: 200 });
const at = (port, fields) => ({ ip: "127.0.0.1", port, ...fields });

test("a registered instance comes back with every field that an SDK requires", async ({ connect }) => {
  const client = await connect();
  await client.register(service("shape"), at(80, { metadata: { "preserved.heart.beat.timeout": "20000" } }));
  const { lastRefTime, ...info } = await client.query(service("shape"));
  assert.ok(Math.abs(lastRefTime - Date.now()) < 60_000);
  assert.equal(info, {
    name: "shape",
    groupName: "DEFAULT_GROUP",
    clusters: "",
    cacheMillis: 10_000,
    checksum: "",
    allIPs: false,
    allIps: false,
    reachProtectionThreshold: false,
    valid: true,
    hosts: [
      {
        instanceId: "127.0.0.1#80#DEFAULT#DEFAULT_GROUP@@shape",
        ip: "127.0.0.1",
        port: 80,
        weight: 1,
        healthy: true,
        enabled: true,
        ephemeral: true,
        clusterName: "DEFAULT",
        serviceName: "DEFAULT_GROUP@@shape",
        metadata: { "preserved.heart.beat.timeout": "20000" },
        instanceHeartBeatInterval: 5000,
        instanceHeartBeatTimeOut: 20_000,
        ipDeleteTimeout: 30_000,
      },
    ],
  });
});

test("a connection has one slot in a service, which each write replaces", async ({ connect }) => {
  const client = await connect();
  const slot = service("slot");
  const listed = async () => addressesOf(await client.query(slot));
  await client.register(slot, at(1));
  await client.register(slot, at(2));
  assert.equal(await listed(), ["127.0.0.1:2"]);
  await client.registerBatch(slot, [at(3), at(4), at(4), at(4, { metadata: { interface: "other" } })]);
  assert.equal(await listed(), ["127.0.0.1:3", "127.0.0.1:4", "127.0.0.1:4"]);
  await client.deregister(slot, at(99));
  assert.equal(await listed(), []);
  await client.deregister(service("never-registered"), at(1));
});

test("every acceptor answers with every change that has been acknowledged", async ({ connect }) => {
  const clients = await Promise.all(Array.from({ length: 8 }, () => connect()));
  for (let port = 1; port <= 50; port++) {
    await clients[0].register(service("fresh"), at(port));
    const lists = await Promise.all(clients.map((client) => client.query(service("fresh"))));
    for (const list of lists) assert.equal(addressesOf(list), [`127.0.0.1:${port}`]);
  }
});

test("replies that are sent together each keep their own bytes", async ({ connect }) => {
  const client = await connect();
  const names = Array.from({ length: 200 }, (_, index) => `together-${index}`);
  const lists = await Promise.all(names.map((name) => client.query(service(name))));
  assert.equal(
    lists.map(({ name }) => name),
    names,
  );
});

test("namespaces and groups keep services apart, and unset ones mean the defaults", async ({ connect }) => {
  const client = await connect();
  await client.register({ serviceName: "apart", namespace: "", groupName: null }, at(1));
  await client.register(service("apart", { namespace: "dev" }), at(2));
  await client.register(service("apart", { groupName: "blue" }), at(3));
  assert.equal(addressesOf(await client.query(service("apart"))), ["127.0.0.1:1"]);
  assert.equal(addressesOf(await client.query(service("apart", { namespace: "dev" }))), ["127.0.0.1:2"]);
  assert.equal(addressesOf(await client.query(service("apart", { groupName: "blue" }))), ["127.0.0.1:3"]);
});

test("selection drops other clusters and disabled hosts, and unhealthy ones only on request", async ({
  connect,
}) => {
  const client = await connect();
  const mixed = service("mixed");
  await client.registerBatch(mixed, [
    at(1, { clusterName: "a", weight: 0 }),
    at(2, { clusterName: "b", healthy: false }),
    at(3, { clusterName: "b", enabled: false }),
    at(4, { clusterName: "c" }),
  ]);
  const ports = ({ hosts }) => hosts.map(({ port }) => port).sort();
  assert.equal(ports(await client.query(mixed)), [1, 2, 4]);
  assert.equal(ports(await client.query(mixed, { healthyOnly: true })), [1, 4]);
  assert.equal(ports(await client.subscribe(mixed, { clusters: "b,c" })), [2, 4]);
  const filtered = await client.query(mixed, { cluster: "b,a" });
  assert.equal([filtered.clusters, ports(filtered)], ["b,a", [1, 2]]);
});

test("the service list is paged in a stable order, and an emptied service leaves it", async ({ connect }) => {
  const client = await connect();
  const inGroup = (name) => service(name, { groupName: "paged" });
  const page = async (pageNo, pageSize) => {
    const { count, serviceNames } = await client.request("ServiceListRequest", {
      ...inGroup(""),
      pageNo,
      pageSize,
    });
    return [count, serviceNames];
  };
  for (const name of ["c", "a", "b"]) await client.register(inGroup(name), at(1));
  await client.query(inGroup("only-queried"));
  await client.subscribe(inGroup("only-subscribed"));
  assert.equal(await page(1, 2), [3, ["a", "b"]]);
  assert.equal(await page(2, 2), [3, ["c"]]);
  assert.equal(await page(3, 2), [3, []]);
  assert.equal(await page(1, 0), [3, []]);
  assert.equal(await page(1, 2 ** 31 - 1), [3, ["a", "b", "c"]]);

  await client.deregister(inGroup("b"), at(1));
  await eventually(async () => assert.equal(await page(1, 10), [2, ["a", "c"]]));
});

test("unset fields are accepted in each SDK's spelling", async ({ connect }) => {
  const client = await connect();
  const nulls = {
    instanceId: null,
    clusterName: null,
    serviceName: null,
    weight: null,
    healthy: null,
    metadata: null,
  };
  await client.register({ ...service("rust"), requestId: null, headers: null }, at(1, nulls));
  await client.register(
    service("go"),
    at(1, { instanceId: "", clusterName: "", serviceName: "", ephemeral: false }),
  );
  await client.register(service("python"), at(1, { metadata: { number: 1.5, flag: true, none: null } }));
  for (const name of ["rust", "go"]) {
    const [{ clusterName, metadata, ephemeral }] = (await client.query(service(name), { cluster: null }))
      .hosts;
    assert.equal([clusterName, metadata, ephemeral], ["DEFAULT", {}, true]);
  }
  assert.equal((await client.query(service("python"))).hosts[0].metadata, { number: "1.5", flag: "true" });
});

test("names and metadata come back as they were sent, whatever they hold", async ({ connect }) => {
  const client = await connect();
  const metadata = JSON.parse('{"__proto__":"a","constructor":"b","\\"\\\\\\n":"服务\\u2028\\ud83d\\ude00"}');
  metadata.large = "x".repeat(65_000);
  for (const name of ["__proto__", "constructor", 'a"b\\c', "providers:com.shop.Orders:1.0:", "😀"]) {
    const where = { namespace: "__proto__", groupName: "__proto__", serviceName: name };
    await client.register(where, {
      ip: 'h"\\',
      port: 1,
      clusterName: "__proto__",
      instanceId: '"\n',
      metadata,
    });
    const { hosts, name: echoed } = await client.query(where, { cluster: "__proto__" });
    assert.equal([echoed, hosts[0].ip, hosts[0].instanceId], [name, 'h"\\', '"\n']);
    assert.equal(Object.entries(hosts[0].metadata), Object.entries(metadata));
  }
});

test("a service takes one kind of instance, and either kind once it is empty", async ({ connect }) => {
  const [client, other] = [await connect(), await connect()];
  const kinds = service("kinds");
  const refusal = (write) => write.then(assert.unreachable, (error) => `${error.errorCode} ${error.message}`);
  await client.register(kinds, at(1));
  assert.match(await refusal(client.registerPersistent(kinds, at(2))), /^400 .*holds ephemeral instances/);
  await client.deregister(kinds, at(1));
  await client.registerPersistent(kinds, at(2));
  assert.match(await refusal(client.register(kinds, at(1))), /^400 .*holds persistent instances/);
  await client.close();
  assert.equal(
    (await other.query(kinds)).hosts.map(({ port, ephemeral }) => [port, ephemeral]),
    [[2, false]],
  );
});

test("trace events tell a client's story, with the reason for each removal", async ({ connect, events }) => {
  const client = await connect({ labels: { AppName: "shop" } });
  await client.subscribe(service("traced"));
  await client.register(service("traced"), at(1));
  await client.register(service("traced"), at(1, { healthy: false }));
  await client.register(service("traced"), at(2));
  await client.deregister(service("traced"), at(2));
  await client.register(service("traced"), at(3));
  await client.close();
  const story = (types) =>
    events
      .filter(({ clientId, type }) => clientId === client.id && types.includes(type))
      .map(({ type, port, reason, app }) => [type, port, reason, app].filter(Boolean).join(" "));
  await eventually(() => {
    assert.equal(story(["connect", "subscribe", "disconnect"]), [
      "connect shop",
      "subscribe",
      "disconnect disconnected",
    ]);
    assert.equal(story(["register", "health", "deregister"]), [
      "register 1",
      "health 1",
      "deregister 1 replaced",
      "register 2",
      "deregister 2 deregistered",
      "register 3",
      "deregister 3 disconnected",
    ]);
  });
});

test.run();
