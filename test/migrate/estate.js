import assert from "node:assert/strict";
import { ok, passwordOf, tryLogin } from "../access/support.js";

/* Data of every kind, written and read through the routes that Nacos and Muster share. */

const CONTENT = "greeting: 你好 & 100% + more\r\n\ttrailing space \n";
const APP = { tenant: "dev", group: "SHOP", dataId: "app.yaml" };
const DETAILS = { type: "yaml", appName: "shop", desc: "The shop's", use: "u", effect: "e", schema: "s" };
const DATABASE = { namespaceId: "dev", serviceName: "SHOP@@database" };
const CHECK = { type: "HTTP", path: "/health", headers: "a:b", expectedResponseCode: 200 };
const LARGE = "x".repeat(100_000);

/** `port` is where the persistent instances point, as a server may probe them. */
export async function fillEstate(http, port) {
  const post = (path, form, headers) => ok(http(`POST /v1${path}`, {}, { form, headers }));
  const form = {
    namespaceId: "dev",
    customNamespaceId: "dev",
    namespaceName: "开发",
    namespaceDesc: "Daily",
  };
  const created = await http("POST /v1/console/namespaces", {}, { form });
  // Nacos 3 has that route on its console's port.
  await ok(created.status === 404 ? http("POST /v3/admin/core/namespace", {}, { form }) : created);
  await post("/cs/configs", { ...APP, ...DETAILS, config_tags: "red,green", content: CONTENT });
  await post("/cs/configs", { ...APP, content: "for beta" }, { betaIps: "127.0.0.8,127.0.0.9" });
  await post("/cs/configs", { ...APP, content: "for blue", tag: "blue" });
  await post("/cs/configs", { group: "DEFAULT_GROUP", dataId: "large", content: LARGE });
  await post("/ns/service", { ...DATABASE, protectThreshold: 0.3, metadata: '{"owner":"dba"}' });
  const instance = { ...DATABASE, ip: "127.0.0.1", port, clusterName: "east", ephemeral: false };
  await post("/ns/instance", { ...instance, metadata: '{"role":"primary"}' });
  await ok(
    http("PUT /v1/ns/instance", { ...instance, weight: 4, enabled: false, metadata: '{"note":"resting"}' }),
  );
  const check = { checkPort: port, useInstancePort4Check: false, healthChecker: JSON.stringify(CHECK) };
  await ok(http("PUT /v1/ns/cluster", { ...DATABASE, clusterName: "east", ...check }));
  await post("/auth/users", { username: "alice", password: passwordOf("alice") });
  await post("/auth/roles", { username: "alice", role: "shop" });
  await post("/auth/permissions", { role: "shop", resource: "dev:*:*", action: "r" });
}

function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

/** Asks a Muster, with none of the migration's own code. `unbrought` has the details that the source hides. */
export async function assertEstate(node, http, port, unbrought = {}) {
  const get = async (path, query) => (await ok(http(`GET ${path}`, query))).json;
  assertHas(await get("/v1/console/namespaces", { show: "all", namespaceId: "dev" }), {
    namespaceShowName: "开发",
    namespaceDesc: "Daily",
  });
  assertHas(await get("/v1/cs/configs", { ...APP, show: "all" }), {
    ...DETAILS,
    ...unbrought,
    content: CONTENT,
    configTags: "green,red",
  });
  assertHas((await get("/v1/cs/configs", { ...APP, beta: true })).data, {
    content: "for beta",
    betaIps: "127.0.0.8,127.0.0.9",
  });
  assert.equal((await http("GET /v1/cs/configs", { ...APP, tag: "blue" })).text, "for blue");
  assert.equal((await http("GET /v1/cs/configs", { group: "DEFAULT_GROUP", dataId: "large" })).text, LARGE);

  const { service, clusters } = await get("/v1/ns/catalog/service", DATABASE);
  assertHas(service, { protectThreshold: 0.3, metadata: { owner: "dba" } });
  assertHas(clusters[0], {
    name: "east",
    healthChecker: CHECK,
    defaultCheckPort: port,
    useIPPort4Check: false,
  });
  assertHas((await get("/v1/ns/catalog/instances", DATABASE)).list[0], {
    port,
    clusterName: "east",
    ephemeral: false,
    weight: 4,
    enabled: false,
    metadata: { role: "primary", note: "resting" },
  });

  const { accessToken } = (await ok(tryLogin(node, "alice", passwordOf("alice")))).json;
  const headers = { Authorization: `Bearer ${accessToken}` };
  assert.equal((await http("GET /v1/cs/configs", APP, { headers })).text, CONTENT);
  assert.equal((await http("DELETE /v1/cs/configs", APP, { headers })).status, 403);
}
