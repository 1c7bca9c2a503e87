import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { metric, startTestServer } from "../support/server.js";
import { httpOf, openRequest, suiteWithNode } from "./support.js";

const test = suiteWithNode("naming over HTTP", { acceptors: 2 });

const at = (serviceName, port = 80, fields = {}) => ({ serviceName, ip: "127.0.0.2", port, ...fields });
const hostsOf = async (http, serviceName, fields) =>
  (await http("GET /v1/ns/instance/list", { serviceName, ...fields })).json.hosts;

test("HTTP and gRPC clients see each other's instances", async ({ http, connect }) => {
  const sdk = await connect();
  await sdk.subscribe(service("mixed"));
  await sdk.register(service("mixed"), { ip: "127.0.0.3", port: 1 });
  await http("POST /v1/ns/instance", at("mixed"));
  await sdk.pushed(["127.0.0.2:80", "127.0.0.3:1"]);
  assert.equal(await hostsOf(http, "mixed"), (await sdk.query(service("mixed"))).hosts);
  assert.is((await http("DELETE /v1/ns/instance", {}, { form: at("mixed") })).text, "ok");
  await sdk.pushed(["127.0.0.3:1"]);
});

test("parameters are read as each SDK spells them", async ({ http }) => {
  const form = {
    ip: "127.0.0.9",
    port: " 81 ",
    cluster: "east",
    enable: "True",
    weight: "2.5",
    metadata: "a=1,b=中",
  };
  await http(
    "POST /v1/ns/instance",
    { serviceName: "G@@spelled", groupName: "ignored", ip: "127.0.0.2" },
    { form },
  );
  const { json } = await http("GET /v1/ns/instance/list/", {
    serviceName: "spelled",
    groupName: "G",
    clusters: "east,west",
  });
  assert.equal([json.name, json.clusters], ["G@@spelled", "east,west"]);
  const [{ ip, port, weight, clusterName, metadata }] = json.hosts;
  assert.equal(
    [ip, port, weight, clusterName, metadata],
    ["127.0.0.2", 81, 2.5, "east", { a: "1", b: "中" }],
  );
});

test("a light beat of an unknown instance asks for a registration, and a full one registers", async ({
  http,
  server,
}) => {
  assert.is((await http("PUT /v1/ns/instance/beat", at("beating"))).json.code, 20404);
  assert.is(
    (await http("POST /v3/client/ns/instance", at("beating", 80, { heartBeat: true }))).json.code,
    21003,
  );

  const metadata = { share: "50%", "preserved.heart.beat.interval": "700" };
  const unescaped = `serviceName=beating&beat=${JSON.stringify({ ip: "127.0.0.2", port: "80", metadata })}`;
  const type = { "content-type": "application/x-www-form-urlencoded;charset=utf-8" };
  const { text } = await openRequest(server, "PUT", "/nacos/v1/ns/instance/beat", type).end(unescaped).answer;
  assert.equal(JSON.parse(text), { clientBeatInterval: 700, code: 10200, lightBeatEnabled: true });
  assert.equal((await hostsOf(http, "beating"))[0].metadata, metadata);
  assert.is((await http("PUT /v1/ns/instance/beat", at("beating"))).json.code, 10200);
  assert.is((await http("POST /v3/client/ns/instance", at("beating", 80, { heartBeat: true }))).json.code, 0);
});

test("a silent instance turns unhealthy and then leaves, while one that beats stays", async ({
  http,
  connect,
  events,
}) => {
  const metadata =
    "preserved.heart.beat.interval=100,preserved.heart.beat.timeout=500,preserved.ip.delete.timeout=2000";
  const sdk = await connect();
  await sdk.subscribe(service("silent"));
  for (const port of [1, 2]) await http("POST /v1/ns/instance", at("silent", port, { metadata }));
  await sdk.pushed(["127.0.0.2:1", "127.0.0.2:2"]);
  await eventually(async () => {
    await http("PUT /v1/ns/instance/beat", at("silent", 2));
    assert.equal(addressesOf(sdk.lists.at(-1)), ["127.0.0.2:2"]);
    const told = events.filter((event) => event.service?.name === "silent" && event.port === 1);
    assert.equal(
      told.map(({ type, healthy, reason }) => reason ?? healthy ?? type),
      ["register", false, "silent"],
    );
  });
});

/** Leaves an override without its instance, and waits for the log entry that removes it. */
async function untilAnOverrideExpires(server) {
  const http = httpOf(server);
  const appliedIndex = () => metric(server, "muster_raft_applied_index");
  await http("POST /v1/ns/instance", at("left"));
  await http("PUT /v1/ns/instance", at("left", 80, { weight: 9 }));
  const before = await appliedIndex();
  await http("DELETE /v1/ns/instance", at("left"));
  await eventually(async () => assert.ok((await appliedIndex()) > before));
  await http("POST /v1/ns/instance", at("left"));
  assert.is((await hostsOf(http, "left"))[0].weight, 1);
}

test("an override outlasts reconnects, a restart and the time of expiry, and an edit keeps what it does not name", async () => {
  let server = await startTestServer();
  const provider = { ip: "127.0.0.2", port: 80, weight: 5, metadata: { zone: "a" } };
  const shown = async () => {
    const { weight, enabled, metadata } = (await httpOf(server)("GET /v2/ns/instance", at("held"))).json.data;
    return [weight, enabled, metadata];
  };
  let sdk;
  const reconnect = async () => {
    await sdk?.close();
    sdk = await connectNaming(server.address);
    await sdk.register(service("held"), provider);
  };
  try {
    const http = httpOf(server);
    await reconnect();
    await http("PUT /v1/ns/instance", at("held", 80, { metadata: "canary=yes" }));
    assert.equal(await shown(), [5, true, { zone: "a", canary: "yes" }]);
    await http("PUT /v2/ns/instance", at("held", 80, { weight: 2, enabled: false }));
    for (const restarts of [false, false, true]) {
      if (restarts) {
        await server.stop();
        server = await startTestServer({ dataDir: server.settings.dataDir, overrideExpiryMs: 2000 });
      }
      await reconnect();
      assert.equal(await shown(), [2, false, { zone: "a", canary: "yes" }]);
      assert.equal((await sdk.query(service("held"))).hosts, []);
    }
    const restarted = httpOf(server);
    await restarted("POST /v1/ns/instance", at("woken", 80, { enabled: false }));
    await restarted("PUT /v1/ns/instance", at("woken", 80, { enabled: true }));
    await untilAnOverrideExpires(server);
    assert.equal(await shown(), [2, false, { zone: "a", canary: "yes" }]);
    assert.is((await hostsOf(restarted, "woken")).length, 1);
  } finally {
    await sdk.close();
    await server.stop();
  }
});

test("an instance that registered disabled can be enabled, and one that is absent cannot", async ({
  http,
}) => {
  await http("POST /v1/ns/instance", at("dormant", 80, { enabled: false }));
  assert.equal(await hostsOf(http, "dormant"), []);
  await http("PUT /v3/admin/ns/instance/partial", at("dormant", 80, { enabled: true }));
  await http("POST /v1/ns/instance", at("dormant", 80, { enabled: false }));
  assert.is((await hostsOf(http, "dormant")).length, 1);
  assert.is((await http("PUT /v1/ns/instance", at("dormant", 81, { weight: 2 }))).status, 404);
});

test("metadata is edited in batches, and a malformed list edits nothing", async ({ http }) => {
  for (const port of [1, 2]) await http("POST /v1/ns/instance", at("batch", port));
  const edit = (method, fields) =>
    http(`${method} /v1/ns/instance/metadata/batch`, { serviceName: "batch", ...fields });
  assert.is((await edit("PUT", { metadata: "a=1,b=2" })).json.updated.length, 2);
  const removed = await edit("DELETE", { metadata: "a=1", instances: '[{"ip":"127.0.0.2","port":"2"}]' });
  assert.equal(removed.json, { updated: ["127.0.0.2:2:unknown:DEFAULT:ephemeral"] });
  assert.is((await edit("DELETE", { metadata: "b=2", instances: "[{" })).status, 400);
  assert.equal(
    (await hostsOf(http, "batch")).map(({ metadata }) => metadata),
    [{ a: "1", b: "2" }, { b: "2" }],
  );
});

test("a service's threshold protects it once health is set by hand", async ({ http }) => {
  const guarded = { serviceName: "guarded" };
  await http("POST /v1/ns/service", { ...guarded, protectThreshold: 0.1, metadata: "owner=shop" });
  assert.is((await http("POST /v2/ns/service", guarded)).json.code, 21007);
  for (const port of [1, 2]) await http("POST /v1/ns/instance", at("guarded", port, { ephemeral: false }));
  const cluster = { ...guarded, clusterName: "DEFAULT", checkPort: 80, useInstancePort4Check: true };
  const sick = at("guarded", 1, { healthy: false });
  assert.is((await http("PUT /v1/ns/health/instance", sick)).status, 400);
  await http("PUT /v1/ns/cluster", { ...cluster, healthChecker: '{"type":"NONE"}' });
  assert.is((await http("PUT /v1/ns/health/instance", sick)).text, "ok");
  assert.equal(
    (await hostsOf(http, "guarded")).map(({ healthy }) => healthy),
    [false, true],
  );

  await http("PUT /v1/ns/service", { ...guarded, protectThreshold: 0.5 });
  assert.equal(
    (await hostsOf(http, "guarded")).map(({ healthy }) => healthy),
    [true, true],
  );
  assert.equal((await http("GET /v1/ns/service", guarded)).json.metadata, { owner: "shop" });

  await http("PUT /v1/ns/cluster", {
    ...cluster,
    healthChecker: '{"type":"MYSQL","user":"probe","pwd":"hunter2","cmd":"select 1"}',
  });
  for (const path of ["/v1/ns/service", "/v1/ns/catalog/service", "/v3/admin/ns/service"]) {
    const { text } = await http(`GET ${path}`, guarded);
    assert.ok(text.includes("probe") && !text.includes("hunter2"), text);
  }
  assert.is((await http("DELETE /v2/ns/service", guarded)).json.code, 21009);
  for (const port of [1, 2]) await http("DELETE /v1/ns/instance", at("guarded", port, { ephemeral: false }));
  assert.is((await http("DELETE /v1/ns/service", guarded)).text, "ok");
  assert.is((await http("GET /v2/ns/service", guarded)).json.code, 21008);
});

test("a label selector is refused", async ({ http }) => {
  const selector = '{"type":"label","expression":"CONSUMER.label.a = PROVIDER.label.a"}';
  const { status, json } = await http("POST /v2/ns/service", { serviceName: "labelled", selector });
  assert.equal([status, json.code], [400, 21006]);
  assert.match(json.data, "label selectors are not supported");
});

test("services are paged in a stable order and searched", async ({ http }) => {
  const namespaceId = "paged";
  for (const name of ["pay.api", "cart", "prepay"])
    await http("POST /v1/ns/instance", at(name, 80, { namespaceId }));
  await http("POST /v1/ns/service", { namespaceId, serviceName: "empty" });
  const page = async (pageNo) =>
    (await http("GET /v1/ns/service/list", { namespaceId, pageNo, pageSize: 3 })).json.doms;
  assert.equal([await page(1), await page(2), await page(3)], [["cart", "empty", "pay.api"], ["prepay"], []]);

  const search = async (fields) =>
    (await http("GET /v1/ns/catalog/services", { namespaceId, ...fields })).json.serviceList.map(
      ({ name }) => name,
    );
  assert.equal(await search({ serviceNameParam: "pay" }), ["pay.api", "prepay"]);
  assert.equal(await search({ serviceNameParam: "^p.*y$" }), ["prepay"]);
  assert.equal(await search({ serviceNameParam: `^p${"*.*".repeat(300)}y$` }), ["prepay"]);
  assert.equal(await search({ serviceNameParam: "(a+)+$" }), []);
  assert.equal(await search({ hasIpCount: true, pageSize: 2 }), ["cart", "pay.api"]);
  const { data } = (
    await http("GET /v3/admin/ns/service/list", { namespaceId, withInstances: true, pageSize: 3 })
  ).json;
  assert.equal([data.totalCount, data.pagesAvailable], [4, 2]);
  assert.is(data.pageItems[0].clusterMap.DEFAULT.hosts[0].port, 80);
});

test("publishers and subscribers are listed from every acceptor", async ({ http, connect }) => {
  const sdks = await Promise.all([1, 2, 3, 4].map(() => connect()));
  for (const sdk of sdks) await sdk.subscribe(service("watched"));
  await http("POST /v1/ns/instance", at("watched", 7));
  const watched = { serviceName: "watched" };
  assert.is((await http("GET /v1/ns/service/subscribers", watched)).json.count, 4);
  const [{ clientId }] = (await http("GET /v2/ns/client/service/subscriber/list", watched)).json.data;
  assert.ok((await http("GET /v2/ns/client/list")).json.data.includes(clientId));
  assert.is((await http("GET /v2/ns/client", { clientId })).json.data.clientType, "connection");
  assert.is(
    (await http("GET /v3/admin/ns/client/subscribe/list", { clientId })).json.data[0].serviceName,
    "watched",
  );
  assert.equal((await http("GET /v2/ns/client/service/publisher/list", watched)).json.data, [
    { clientId: "127.0.0.2:7#true", ip: "127.0.0.2", port: 7, cluster: "DEFAULT" },
  ]);
  assert.is((await http("GET /v2/ns/client", { clientId: "nobody" })).status, 404);
  assert.ok((await http("GET /v1/ns/operator/metrics?onlyStatus=false")).json.subscribeCount >= 4);
});

test("Prometheus gets valid targets, which no provider can steer", async ({ http }) => {
  const metadata = JSON.stringify({ "app.kind/v-1": "web", "9lives": "cat", __address__: "elsewhere" });
  await http("POST /v1/ns/instance", {
    namespaceId: "scraped",
    serviceName: "web",
    ip: "::1",
    port: 9,
    metadata,
  });
  await http("POST /v1/ns/instance", at("other", 80, { namespaceId: "scraped" }));
  assert.equal((await http("GET /prometheus/namespaceId/scraped/service/web")).json, [
    {
      targets: ["[::1]:9"],
      labels: {
        app_kind_v_1: "web",
        _9lives: "cat",
        __meta_clusterName: "DEFAULT",
        __meta_namespaceId: "scraped",
        __meta_groupName: "DEFAULT_GROUP",
        __meta_serviceName: "web",
      },
    },
  ]);
  assert.is((await http("GET /prometheus/namespaceId/scraped")).json.length, 2);
  assert.match((await http("GET /prometheus")).text, "[::1]:9");
});

test("a switch changes, is already so, or says that it cannot", async ({ http }) => {
  const set = (entry, value) => http("PUT /v1/ns/operator/switches", { entry, value });
  assert.is((await set("check", false)).text, "ok");
  assert.is((await http("GET /v2/ns/operator/switches")).json.data.healthCheckEnabled, false);
  assert.is((await set("pushEnabled", true)).text, "ok");
  assert.is((await set("pushEnabled", false)).status, 501);
  assert.is((await set("constructor", 1)).status, 501);
});

test.run();
