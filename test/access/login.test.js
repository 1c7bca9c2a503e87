import assert from "node:assert/strict";
import { AdminClient } from "#src/client/admin/index.js";
import { connect } from "../support/config-sdk.js";
import { eventually } from "../support/eventually.js";
import { startTestServer } from "../support/server.js";
import {
  ADMIN_PASSWORD,
  bearing,
  httpAt,
  logIn,
  ok,
  passwordOf,
  suiteWithLogin,
  tryLogin,
  WITH_LOGIN,
} from "./support.js";

const test = suiteWithLogin("login and accounts", { acceptors: 2, trustedProxies: "127.0.0.1, 10.9.0.0/16" });
const ADMIN = { username: "nacos", password: ADMIN_PASSWORD };
const PROBE = "GET /v1/console/namespaces";
const partsOf = (token) => token.split(".", 2).map((part) => JSON.parse(Buffer.from(part, "base64url")));

test("each login route gives Nacos's bare answer and token", async ({ http }) => {
  for (const path of ["/v1/auth/login", "/v1/auth/users/login", "/v3/auth/user/login"]) {
    const { accessToken, ...rest } = (await ok(http(`POST ${path}`, {}, { form: ADMIN }))).json;
    assert.deepEqual(rest, { tokenTtl: 18_000, globalAdmin: true, username: "nacos" });
    const [{ alg }, { sub, exp }] = partsOf(accessToken);
    assert.deepEqual([alg, sub], ["HS256", "nacos"]);
    assert.ok(Math.abs(exp - Date.now() / 1000 - 18_000) < 60);
  }
});

test("a wrong password and an unknown user get the same answer", async ({ server }) => {
  const answers = [await tryLogin(server, "nacos", "wrong"), await tryLogin(server, "nobody", "wrong")];
  for (const { status, json } of answers)
    assert.deepEqual([status, json.message], [403, "unknown user or wrong password"]);
});

test("credentials are found wherever an SDK puts them", async ({ server, http, admin: { token } }) => {
  for (const given of [{ accessToken: token }, ADMIN]) {
    await ok(http(PROBE, given));
    await ok(http(PROBE, {}, { headers: given }));
    await ok(http("POST /v1/cs/configs", {}, { form: { ...given, dataId: "a", group: "G", content: "1" } }));
    const sdk = await connect(server, { headers: given });
    assert.equal(await sdk.read("a"), "1");
    await sdk.connection.close();
  }
  await ok(http(PROBE, {}, { headers: { Authorization: `Basic ${btoa(`nacos:${ADMIN_PASSWORD}`)}` } }));
  assert.equal((await http(PROBE, { ...ADMIN, password: "wrong" })).status, 403);
});

test("the first request with a token or a password may be a publish", async ({ server, user }) => {
  const { token } = await user("writer", { ":*:*": "w" });
  for (const headers of [{ accessToken: token }, { username: "writer", password: passwordOf("writer") }]) {
    const sdk = await connect(server, { headers });
    await sdk.write("first", "kept while the login is checked");
    await sdk.connection.close();
  }
});

test("a token that was altered, or is not signed, is refused", async ({ server, admin, user }) => {
  const [header, payload] = admin.token.split(".");
  const signature = (await user("forger")).token.split(".")[2];
  const unsigned = Buffer.from(JSON.stringify({ ...partsOf(admin.token)[0], alg: "none" })).toString(
    "base64url",
  );
  for (const token of [`${header}.${payload}.${signature}`, `${unsigned}.${payload}.`, "x", "x".repeat(9000)])
    assert.equal((await bearing(server, token)(PROBE)).status, 403);
});

test("a token ends with its time", async () => {
  const server = await startTestServer({ ...WITH_LOGIN, tokenTtlSeconds: 1 });
  const admin = await eventually(async () => {
    const fresh = await logIn(server);
    await ok(fresh(PROBE));
    return fresh;
  });
  await eventually(async () => assert.equal((await admin(PROBE)).status, 403));
  await server.stop();
});

test("users, roles and permissions are managed as in Nacos", async ({ admin }) => {
  const grant = { role: "readers", resource: "dev:*:*", action: "r" };
  const ann = { username: "ann", password: " spaces count " };
  const created = await admin("POST /v1/auth/users", ann);
  assert.deepEqual(created.json, { code: 200, message: null, data: "create user ok!" });
  assert.equal(
    (await admin("POST /v3/auth/role", { role: "readers", username: "ann" })).json.data,
    "add role ok!",
  );
  await ok(admin("POST /v1/auth/permissions", grant));

  const items = async (place, query) => (await ok(admin(place, query))).json.pageItems;
  assert.deepEqual(await items("GET /v1/auth/users", { search: "blur", username: "nn" }), [
    { username: "ann", password: "" },
  ]);
  assert.deepEqual(await items("GET /v1/auth/users", { search: "accurate", username: "nn" }), []);
  assert.deepEqual(await items("GET /v1/auth/roles", { username: "ann" }), [
    { role: "readers", username: "ann" },
  ]);
  assert.deepEqual(await items("GET /v1/auth/permissions", { search: "accurate", role: "readers" }), [grant]);
  assert.deepEqual((await admin("GET /v3/auth/role/search", { role: "read" })).json.data, ["readers"]);
  assert.equal((await admin("GET /v3/auth/permission", grant)).json.data, true);

  for (const [place, query, complaint] of [
    ["POST /v1/auth/users", ann, /exists already/],
    ["POST /v1/auth/users", { username: "long", password: "é".repeat(37) }, /longer than 72 bytes/],
    ["DELETE /v1/auth/users", { username: "nacos" }, /is an administrator/],
    ["POST /v1/auth/roles", { role: "ROLE_ADMIN", username: "ann" }, /may not be ROLE_ADMIN/],
    ["DELETE /v1/auth/roles", { role: "ROLE_ADMIN" }, /cannot be taken away/],
    ["POST /v1/auth/roles", { role: "readers", username: "nobody" }, /no user "nobody"/],
    ["POST /v1/auth/permissions", { ...grant, role: "unheld" }, /no user has the role/],
    ["POST /v1/auth/permissions", { ...grant, resource: "dev:G:app.yaml" }, /must be like/],
  ]) {
    const { status, text } = await admin(place, query);
    assert.equal(status, 400, place);
    assert.match(text, complaint);
  }

  await ok(admin("DELETE /v1/auth/roles", { role: "readers" }));
  assert.equal((await admin("GET /v1/auth/permissions", grant)).json.data, false);
});

test("users change their own password and nobody else's", async ({ server, user }) => {
  const bob = await user("bob", { "*:*:*": "rw" });
  assert.equal((await bob("PUT /v1/auth/users", { username: "nacos", newPassword: "mine" })).status, 403);
  await ok(bob("PUT /v1/auth/users", { username: "bob", newPassword: "newer" }));
  assert.equal((await bob(PROBE)).status, 403);
  assert.equal((await tryLogin(server, "bob", passwordOf("bob"))).status, 403);
  await logIn(server, "bob", "newer");
});

test("a new user does not inherit the tokens of a deleted one of the same name", async ({ admin, user }) => {
  const first = await user("twice");
  await ok(admin("DELETE /v1/auth/users", { username: "twice" }));
  await ok((await user("twice"))(PROBE));
  assert.equal((await first(PROBE)).status, 403);
});

test("wrong passwords from one address do not keep the user out", async ({ server, user }) => {
  await user("target");
  const from = (ip) => ({ headers: { "X-Forwarded-For": ip } });
  const guesses = Array.from({ length: 4 }, (_, n) =>
    tryLogin(server, "target", `guess ${n}`, from("10.0.0.1")),
  );
  await ok(tryLogin(server, "target", passwordOf("target"), from("10.0.0.2")));
  for (const { status } of await Promise.all(guesses)) assert.equal(status, 403);
  await ok(tryLogin(server, "target", passwordOf("target"), from("10.0.0.1")));
});

test("history names the user who logged in, at the address that trusted proxies vouch for", async ({
  admin,
}) => {
  const name = { dataId: "traced", group: "G" };
  const headers = { "X-Forwarded-For": "1.1.1.1, 10.1.2.3, 10.9.0.7" };
  await ok(admin("POST /v1/cs/configs", { ...name, content: "1", src_user: "somebody else" }, { headers }));
  const [{ srcUser, srcIp }] = (await admin("GET /v1/cs/history", { ...name, search: "accurate" })).json
    .pageItems;
  assert.deepEqual([srcUser, srcIp], ["nacos", "10.1.2.3"]);
});

test("a node without users humours an SDK's login, and lets nobody create one", async () => {
  const server = await startTestServer();
  const caller = await logIn(server, "nacos", "anything");
  await ok(caller(PROBE));
  const { status, json } = await httpAt(server)("POST /v1/auth/users", { username: "a", password: "b" });
  assert.deepEqual([status, /MUSTER_ADMIN_PASSWORD/.test(json.message)], [403, true]);
  await server.stop();
});

test("the admin client logs in by itself, and again once its token is refused", async ({ server }) => {
  const { access } = new AdminClient({ address: server.address, ...ADMIN });
  const permission = { role: "ops", resource: ":*:*", action: "r" };
  await access.createUser("carol", "hers");
  await access.addRole("ops", "carol");
  await access.addPermission(permission);
  assert.deepEqual((await access.roles()).at(-1), { role: "ops", username: "carol" });
  assert.deepEqual((await access.permissions()).at(-1), permission);

  const options = { address: server.address, username: "carol", password: "hers" };
  const carol = new AdminClient(options).access;
  await carol.setPassword("carol", "hers");
  await assert.rejects(carol.users(), /log in again/);
  await assert.rejects(carol.users(), /not permitted to administer/);
  await access.deleteUser("carol");
  await assert.rejects(carol.users(), { status: 403, message: "unknown user or wrong password" });
  assert.equal((await access.users()).includes("carol"), false);
});

test("after a new key, old tokens last until they are revoked", async ({ server, admin }) => {
  await ok(admin("POST /v3/auth/key"));
  const newer = await logIn(server);
  assert.notEqual(partsOf(newer.token)[0].kid, partsOf(admin.token)[0].kid);
  await ok(admin(PROBE));
  await ok(newer("POST /v3/auth/key", { revoke: true }));
  for (const old of [admin, newer]) assert.equal((await old(PROBE)).status, 403);
  await ok((await logIn(server))(PROBE));
});

test.run();
