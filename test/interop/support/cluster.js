import * as assert from "uvu/assert";
import { ADMIN_PASSWORD, bearing, createUser, httpAt, logIn, ok, passwordOf } from "../../access/support.js";
import { eventually } from "../../support/eventually.js";
import { startProcesses } from "../../support/process.js";
import { LAUNCHER, startNodes } from "./nodes.js";

export const addressesOf = (nodes) => nodes.map((node) => node.address);

export const killAll = (nodes) => Promise.all(nodes.map((node) => node.stop("SIGKILL")));

/**
 * Three nodes that demand a login, and the `account` of a user who may use `namespaces` and nothing else.
 * `admin` calls the first node's HTTP API, and `adminAt(node)` any. Another server runs without login, so its account is empty.
 */
export async function startClusterWithLogin(namespaces, flags) {
  return LAUNCHER ? withoutLogin(await startNodes(3)) : startMusterWithLogin(namespaces, flags);
}

export function withoutLogin(nodes) {
  return { nodes, account: {}, admin: httpAt(nodes[0]), adminAt: httpAt };
}

export async function startMusterWithLogin(namespaces, flags = []) {
  const env = { MUSTER_ADMIN_PASSWORD: ADMIN_PASSWORD };
  const nodes = await startProcesses(3, { flags: ["--auth", "on", ...flags], env });
  const admin = await eventually(() => logIn(nodes[0]));
  await createUser(admin, "app", Object.fromEntries(namespaces.map((id) => [`${id}:*:*`, "rw"])));
  const account = { username: "app", password: passwordOf("app") };
  return { nodes, account, admin, adminAt: (node) => bearing(node, admin.token) };
}

/** Waits until every node lists this many instances of a service, and gives them. */
export async function registered({ nodes, adminAt }, serviceName, count) {
  const listedBy = (node) =>
    eventually(async () => {
      const { hosts } = (await ok(adminAt(node)("GET /v1/ns/instance/list", { serviceName }))).json;
      assert.is(hosts.length, count, `instances of ${serviceName} on ${node.address}`);
      return hosts;
    }, 60_000);
  return (await Promise.all(nodes.map(listedBy)))[0];
}
