import assert from "node:assert/strict";
import { z } from "zod";
import { ROUTES as REQUESTS } from "#src/acceptor/grpc/routes.js";
import { endpointsOf } from "#src/acceptor/http/route.js";
import { ROUTES } from "#src/acceptor/http/routes.js";
import { Connection } from "#src/client/index.js";
import { operation } from "#src/operations/operation.js";
import { metric, startTestServer } from "../support/server.js";
import { logIn, ok, suiteWithLogin, WITH_LOGIN } from "./support.js";

/* Made from the route and request tables, so that a new entry in either is tried by itself. */

const test = suiteWithLogin("no way round login", { logLevel: "silent" });
const ENDPOINTS = ROUTES.flatMap(endpointsOf);
const guarded = ENDPOINTS.filter(({ route }) => !route.open);
const SECRET = { dataId: "x", group: "x", content: "top-secret" };

/** Opening a route to strangers takes an edit here too. */
const OPEN_PATHS =
  /\/(liveness|readiness|health|health\/server|state|prometheus|openapi\.json|op(erator|s)\/metrics|login|admin)$/;

const VALUES = {
  ...SECRET,
  content: "changed",
  ip: "127.0.0.1",
  port: "1",
  weight: "1",
  healthy: "true",
  protectThreshold: "0",
  checkPort: "1",
  useInstancePort4Check: "true",
  healthChecker: '{"type":"NONE"}',
  entry: "healthCheckEnabled",
  value: "false",
  action: "rw",
  resource: "*:*:*",
  id: "1",
  ids: "1",
  nid: "1",
  pageNo: "1",
  pageSize: "10",
  metadata: "{}",
  address: "127.0.0.1:1",
  "Listening-Configs": "x\u0002x\u0002\u0001",
};

function requestFor({ method, path, flag, required }) {
  const query = Object.fromEntries(required.map((name) => [name, VALUES[name] ?? "x"]));
  if (flag) query[flag[0]] = flag[1];
  return { method, path: path.replace(/\{\w+\}/g, "x"), query };
}

test.before(async (context) => {
  const other = await startTestServer(WITH_LOGIN);
  context.foreignToken = (await logIn(other)).token;
  await other.stop();
  context.powerless = await context.user("powerless");
  await ok(context.admin("POST /v1/cs/configs", SECRET));
  await ok(context.admin("POST /v1/ns/instance", { serviceName: "top-secret", ip: "127.0.0.1", port: 1 }));
  context.appliedIndex = await metric(context.server, "muster_raft_applied_index");
  assert.ok(context.appliedIndex > 0);
});

test("only probes, metrics and login are open", () => {
  const open = ENDPOINTS.filter(({ route }) => route.open).map(({ path }) => path);
  assert.deepEqual(
    open.filter((path) => !OPEN_PATHS.test(path)),
    [],
  );
  assert.ok(guarded.length > 150);
});

test("every other route refuses a stranger, whatever it poses as", async ({ http, foreignToken }) => {
  const disguises = [
    { "User-Agent": "Nacos-Server", serverIdentity: "security", "X-Forwarded-For": "127.0.0.1" },
    { Authorization: `Bearer ${foreignToken}` },
    { Authorization: `Basic ${btoa("nacos:nacos")}` },
  ];
  for (const { method, path, query } of guarded.map(requestFor)) {
    const answers = await Promise.all(
      disguises.map((headers) => http(`${method} ${path}`, query, { headers })),
    );
    assert.deepEqual(
      answers.map(({ status }) => status),
      [403, 403, 403],
      `${method} ${path}`,
    );
  }
});

test("no other spelling of a path gets past", async ({ http }) => {
  for (const { method, path, query } of guarded.map(requestFor)) {
    const spellings = [`${path}/`, path.replaceAll("/", "//"), path.replace(/(?<=.)\//, "%2F"), `${path};a`];
    for (const { status } of await Promise.all(spellings.map((other) => http(`${method} ${other}`, query))))
      assert.ok([403, 404, 405, 501].includes(status), `${method} ${path} gave ${status}`);
  }
});

test("a user without permissions changes nothing, and is shown nothing", async ({ powerless }) => {
  for (const { method, path, query } of guarded.map(requestFor)) {
    const { status, text } = await powerless(`${method} ${path}`, query);
    assert.ok(status !== 500 && !text.includes("top-secret"), `${method} ${path} gave ${status} ${text}`);
  }
});

test("every request type refuses strangers, and users without permissions", async (context) => {
  const instance = { ip: "127.0.0.1", port: 1 };
  const body = {
    ...SECRET,
    serviceName: "x",
    instance,
    instances: [instance],
    subscribe: true,
    configListenContexts: [SECRET],
    groupKeyPattern: "public>>*>>*",
    watchType: "WATCH",
    lockOperationEnum: "ACQUIRE",
    lockInstance: { key: "x", lockType: "NACOS_LOCK" },
  };
  const callers = [
    {},
    { accessToken: context.foreignToken },
    { username: "nacos", password: "nacos" },
    { accessToken: context.powerless.token },
  ];
  const connection = await Connection.open(context.server.address, { timeoutMs: 20_000 });
  for (const [type, { replyType }] of REQUESTS) {
    if (type === "HealthCheckRequest") continue;
    const request = {
      ...body,
      type: type.startsWith("Batch") ? "batchRegisterInstance" : "registerInstance",
    };
    for (const headers of callers) {
      const reply = await connection.send(type, request, { headers });
      assert.deepEqual(
        [reply.type, reply.body.errorCode],
        [replyType, 403],
        `${type}: ${reply.body.message}`,
      );
    }
  }
  await connection.close();
});

test("nobody can claim the administrator from outside", async ({ http }) => {
  for (const path of ["/v1/auth/users/admin", "/v3/auth/user/admin"])
    assert.equal((await http(`POST ${path}`, { password: "mine" })).json.code, 409);
});

test("none of this has written anything", async ({ server, appliedIndex }) => {
  assert.equal(await metric(server, "muster_raft_applied_index"), appliedIndex);
});

test("an operation that declares no permission cannot be defined", () => {
  assert.throws(
    () => operation({ name: "bare", input: z.unknown(), handle() {} }),
    /bare declares no permission/,
  );
});

test.run();
