import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { allowsOf } from "#src/model/access-grants.js";
import { unzip } from "#src/wire/archive-zip.js";
import { connect } from "../support/config-sdk.js";
import { eventually } from "../support/eventually.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { metric } from "../support/server.js";
import { ok, suiteWithLogin } from "./support.js";

const test = suiteWithLogin("permissions", { acceptors: 2 });
const as = ({ token }) => ({ headers: { accessToken: token } });
const OURS = { ":G:config/ours*": "r", "public:*:naming/ours*": "r" };
const INSTANCE = { ip: "127.0.0.1", port: 1 };

test.before(async (context) => {
  for (const name of ["a-theirs", "ours-1", "ours-2"]) {
    await ok(context.admin("POST /v1/cs/configs", { dataId: name, group: "G", content: `in ${name}` }));
    await ok(context.admin("POST /v1/ns/instance", { serviceName: name, ...INSTANCE, ephemeral: false }));
  }
  await ok(context.admin("POST /v1/console/namespaces", { customNamespaceId: "hidden", namespaceName: "h" }));
  context.reader = await context.user("reader", OURS);
});

test("a grant covers what it names, part by part", () => {
  for (const [resource, action, wanted, expected] of [
    [":*:*", "r", "read public G config a", true],
    ["public:*:*", "rw", "write public G naming a", true],
    [":*:*", "rw", "read dev G config a", false],
    ["dev:*:*", "w", "read dev G config a", false],
    ["dev:*:*", "r", "write dev G config a", false],
    ["dev:*", "r", "read dev G config a", true],
    ["*", "r", "read dev G config a", true],
    ["dev:*:*", "r", "read dev2 G config a", false],
    ["dev:G:config/a.b", "r", "read dev G config aXb", false],
    ["dev:G:*", "r", "read dev G:other config a", false],
    ["dev:a:b:config/*", "r", "read dev a:b config c", true],
    ["dev:*:config/*", "r", "read dev G naming x:config/y", false],
    ["dev:*:naming/providers:*", "r", "read dev G naming providers:a:1", true],
    ["dev:G:config/a*", "r", "list dev * config *", true],
    ["dev:G:config/a*", "r", "list dev * naming *", false],
    ["dev:G:config/a*", "r", "read dev G config *", false],
  ]) {
    const [verb, namespace, group, kind, name] = wanted.split(" ");
    const allowed = allowsOf([{ resource, action }])({
      action: verb,
      resource: { kind, namespace, group, name },
    });
    assert.equal(allowed, expected, `${resource} ${action}: ${wanted}`);
  }
  assert.equal(
    allowsOf([{ resource: "*", action: "rw" }])({ action: "read", resource: { kind: "server" } }),
    false,
  );
});

test("a resource with an invisible character is refused", async ({ admin }) => {
  const permission = { role: "reader", resource: ":G:config/\ufeffa", action: "r" };
  const { status, text } = await admin("POST /v1/auth/permissions", permission);
  assert.deepEqual([status, text], [400, "resource may not hold control characters"]);
});

test("every entry of a batch is checked", async ({ server, reader }) => {
  const { connection } = await connect(server, as(reader));
  const listen = async (...dataIds) => {
    const configListenContexts = dataIds.map((dataId) => ({ dataId, group: "G" }));
    return (await connection.send("ConfigBatchListenRequest", { listen: true, configListenContexts })).body
      .errorCode;
  };
  assert.deepEqual([await listen("ours-1", "ours-2"), await listen("ours-1", "a-theirs")], [0, 403]);
  await connection.close();
});

test("searches, lists and exports hold and count only what may be read", async ({ reader }) => {
  const json = async (place, query) => (await ok(reader(place, { pageNo: 1, pageSize: 1, ...query }))).json;
  const search = await json("GET /v1/cs/configs", { search: "blur" });
  assert.deepEqual([search.totalCount, search.pageItems[0].dataId], [2, "ours-1"]);
  const byContent = await json("GET /v3/admin/cs/config/list", { search: "blur", configDetail: "theirs" });
  assert.equal(byContent.data.totalCount, 0);
  assert.deepEqual(await json("GET /v1/ns/service/list"), { count: 2, doms: ["ours-1"] });
  const catalog = await json("GET /v1/ns/catalog/services", { withInstances: false });
  assert.deepEqual([catalog.count, catalog.serviceList[0].name], [2, "ours-1"]);
  const { data } = await json("GET /v1/console/namespaces");
  assert.deepEqual(
    data.map(({ namespace, configCount }) => [namespace, configCount]),
    [["", 0]],
  );
  const files = await unzip((await ok(reader("GET /v1/cs/configs", { export: true }))).bytes);
  const listed = JSON.stringify([...files]);
  assert.deepEqual([listed.includes("ours-2"), listed.includes("theirs")], [true, false]);
  assert.equal((await reader("GET /v1/cs/configs", { export: true, tenant: "hidden" })).status, 403);
});

test("a fuzzy watch tells only of what may be read", async ({ server, admin, reader }) => {
  const { connection, pushes } = await connect(server, as(reader));
  const watch = { groupKeyPattern: "public>>*>>*", watchType: "WATCH", initializing: true };
  await connection.request("ConfigFuzzyWatchRequest", watch);
  for (const dataId of ["new-theirs", "ours-3"])
    await ok(admin("POST /v1/cs/configs", { dataId, group: "G", content: "1" }));
  await eventually(() => assert.match(JSON.stringify(pushes), /ours-1.*ours-3/));
  assert.doesNotMatch(JSON.stringify(pushes), /theirs/);
  await connection.close();
});

const LOSSES = {
  "a new password": (username) => ["PUT /v1/auth/users", { username, newPassword: "another" }],
  "a deleted user": (username) => ["DELETE /v1/auth/users", { username }],
  "a role taken away": (username) => ["DELETE /v1/auth/roles", { username, role: username }],
  "a permission taken away": (role) => [
    "DELETE /v1/auth/permissions",
    { role, resource: ":*:*", action: "r" },
  ],
};

for (const [loss, requestFor] of Object.entries(LOSSES)) {
  test(`${loss} ends subscriptions, listeners, fuzzy watches, polls and UDP pushes`, async (context) => {
    const { server, admin } = context;
    const caller = await context.user(loss, { ":*:*": "r" });
    const naming = await connectNaming(server.address, as(caller));
    await naming.subscribe(service("ours-1"));
    const config = await connect(server, as(caller));
    await config.listen("absent");
    await config.connection.request("ConfigFuzzyWatchRequest", {
      groupKeyPattern: ">>*>>*",
      watchType: "WATCH",
    });
    const bystander = await connectNaming(server.address, as(context.reader));
    await bystander.subscribe(service("ours-1"));
    const udp = createSocket("udp4");
    await once(udp.bind(0, "127.0.0.1"), "listening");
    await ok(caller("GET /v1/ns/instance/list", { serviceName: "ours-1", udpPort: udp.address().port }));
    const poll = caller(
      "POST /v1/cs/configs/listener",
      { "Listening-Configs": "absent\u0002G\u0002\u0001" },
      {
        headers: { "Long-Pulling-Timeout": "200000" },
      },
    );
    const names = ["subscriptions", "config_listens", "fuzzy_watches", "udp_subscriptions"];
    const counts = () => Promise.all(names.map((name) => metric(server, `muster_${name}`)));
    await eventually(async () => assert.deepEqual(await counts(), [2, 2, 1, 1]));

    await ok(admin(...requestFor(loss)));
    assert.equal((await caller("GET /v1/ns/instance/list", { serviceName: "ours-1" })).status, 403);
    await Promise.all([naming.closed, config.connection.closed]);
    assert.equal((await poll).text.includes("absent"), false);
    await eventually(async () => assert.deepEqual(await counts(), [1, 0, 0, 0]));
    udp.close();
    await bystander.close();
  });
}

test("a wider permission cuts nobody off, and a narrower one keeps instances listed", async (context) => {
  const { server, admin } = context;
  const caller = await context.user("provider", { ":*:naming/provided": "rw" });
  const provider = await connectNaming(server.address, as(caller));
  await provider.register(service("provided"), INSTANCE);
  const extra = { role: "provider", resource: ":*:naming/extra", action: "r" };
  await ok(admin("POST /v1/auth/permissions", extra));
  await provider.query(service("extra"));
  await ok(admin("DELETE /v1/auth/permissions", extra));
  await provider.closed;
  const again = await connectNaming(server.address, as(caller));
  assert.deepEqual(addressesOf(await again.query(service("provided"))), ["127.0.0.1:1"]);
  await again.close();
});

test.run();
