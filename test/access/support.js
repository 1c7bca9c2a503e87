import assert from "node:assert/strict";
import { hashSync } from "bcryptjs";
import { httpOf } from "../http/support.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";

export const ADMIN_PASSWORD = "the administrator's password";
export const WITH_LOGIN = { auth: "on", adminPassword: ADMIN_PASSWORD };

export function httpAt({ address }) {
  return httpOf({ address, settings: { contextPath: "/nacos" } });
}

export function tryLogin(node, username, password, options) {
  return httpAt(node)("POST /v1/auth/users/login", { username }, { form: { password }, ...options });
}

/** Calls a node with a token, which the returned function has as `token`. */
export function bearing(node, token) {
  const http = httpAt(node);
  const call = (place, query, options) =>
    http(place, query, { ...options, headers: { Authorization: `Bearer ${token}`, ...options?.headers } });
  return Object.assign(call, { token });
}

export async function logIn(node, username = "nacos", password = ADMIN_PASSWORD) {
  return bearing(node, (await ok(tryLogin(node, username, password))).json.accessToken);
}

export async function ok(request) {
  const response = await request;
  assert.equal(response.status, 200, response.text);
  return response;
}

export const passwordOf = (username) => `password of ${username}`;

/** Creates a user with a role of the same name. `grants` maps resources to actions. */
export async function createUser(admin, username, grants = {}) {
  await ok(admin("POST /v1/auth/users", { username, password: passwordOf(username) }));
  await ok(admin("POST /v1/auth/roles", { username, role: username }));
  for (const [resource, action] of Object.entries(grants))
    await ok(admin("POST /v1/auth/permissions", { role: username, resource, action }));
}

/** For many users, as it hashes at the least cost. */
export async function importUser(admin, username, roles) {
  await ok(
    admin("POST /v3/muster/user/import", { username, passwordHash: hashSync(passwordOf(username), 4) }),
  );
  for (const role of roles) await ok(admin("POST /v1/auth/roles", { username, role }));
}

/** A suite whose tests share one node with login on. `user` creates one and logs it in. */
export function suiteWithLogin(name, options) {
  const test = suite(name);
  test.before(async (context) => {
    const server = await startTestServer({ ...WITH_LOGIN, ...options });
    const admin = await logIn(server);
    const user = async (username, grants) => {
      await createUser(admin, username, grants);
      return logIn(server, username, passwordOf(username));
    };
    Object.assign(context, { server, admin, user, http: httpAt(server) });
  });
  test.after(({ server }) => server.stop());
  return test;
}
