import assert from "node:assert/strict";
import { inParallel } from "../../../src/load/waiting.js";
import { times } from "../../../src/load/workload.js";
import { addUser, logIn, PASSWORD, resourcesFor } from "../accounts.js";
import type { Area, Bench } from "../bench.js";

const SHARED = "everybody";
const CALLS = 500;

/** As many calls at each scale, so their time should not grow. */
async function ordinaryCalls(bench: Bench, username: string, name: string): Promise<void> {
  const { as, admin } = await logIn(bench, username);
  const connection = await bench.connect(as);
  const sdk = bench.sdk({ username, password: PASSWORD });
  const service = { namespace: "public", groupName: "DEFAULT_GROUP", serviceName: name };
  const config = { dataId: name, group: "DEFAULT_GROUP" };
  const instance = bench.data.instance();
  await bench.http("POST /v1/cs/configs", { ...config, content: "a=1" }, as);
  const calls: [door: string, what: string, call: () => Promise<unknown>][] = [
    [
      "gRPC",
      "registrations",
      () => connection.request("InstanceRequest", { ...service, type: "registerInstance", instance }),
    ],
    ["gRPC", "config reads", () => connection.request("ConfigQueryRequest", config)],
    ["HTTP v1", "instance lists", () => bench.http("GET /v1/ns/instance/list", service, as)],
    ["SDK", "registrations", () => sdk.naming.register(name, { ip: "127.0.0.1", port: 1 })],
    [
      "HTTP v1",
      "refusals",
      () => assert.rejects(bench.http("GET /v1/cs/configs", { ...config, dataId: "no" }, as), /403/),
    ],
  ];
  for (const [door, what, call] of calls)
    await bench.time(door, `${CALLS} ${what} by a user with all the permissions`, () =>
      inParallel(
        times(CALLS, () => 0),
        call,
      ),
    );
  await bench.time("admin client", "own identity and namespaces", async () => {
    assert.ok(((await admin.access.identity()).grants?.length ?? 0) > 100 * bench.scale);
    assert.equal((await admin.namespaces.overview()).length, 2);
  });
}

/** 100 namespaces, and 100 users who are all logged in. Each has a role of its own, and one that has 100 permissions. */
export const area: Area = {
  login: true,
  async run(bench) {
    const { access, namespaces } = bench.admin;
    const count = 100 * bench.scale;
    const users = times(count, (at) => `user-${at}`);
    const names = bench.data.names("app", count);
    const grant = (role: string, resource: string): Promise<void> =>
      access.addPermission({ role, resource, action: "rw" });
    await bench.once("admin client", "create the namespaces", () =>
      inParallel(users, (user) => namespaces.create(user)),
    );
    await bench.once("admin client", "create the users, roles and a permission each", () =>
      inParallel(users, async (user) => {
        await addUser(bench, user, [user, SHARED]);
        await grant(user, `${user}:*`);
      }),
    );
    await bench.once("HTTP v3", "log all users in", async () => {
      for (const user of users) await logIn(bench, user);
    });
    await bench.once("admin client", "give the shared role its permissions", () =>
      inParallel(
        [
          ...resourcesFor(names.slice(count / 2), "naming"),
          ...resourcesFor(names.slice(count / 2), "config"),
        ],
        (resource) => grant(SHARED, resource),
      ),
    );
    await ordinaryCalls(bench, "user-0", names.at(-1) as string);

    const lists: [door: string, what: string, least: number, list: () => Promise<{ length: number }>][] = [
      ["admin client", "list users", count, () => access.users()],
      ["admin client", "list roles", 2 * count, () => access.roles()],
      ["admin client", "list permissions", 2 * count, () => access.permissions()],
      ["admin client", "list refusals", 0, () => access.refusals()],
      ["admin client", "survey namespaces", count, () => namespaces.overview()],
      ["HTTP v3", "search users", 10, () => bench.http("GET /v3/auth/user/search", { username: "-1" })],
      [
        "HTTP v1",
        "a page of permissions",
        100,
        () => bench.http("GET /v1/auth/permissions", { search: "blur", pageNo: 5, pageSize: 20 }),
      ],
      ["HTTP v1", "list namespaces", count, () => bench.http("GET /v1/console/namespaces")],
    ];
    for (const [door, what, least, list] of lists)
      await bench.time(door, what, async () => assert.ok((await list()).length >= least));
    for (const noun of ["user", "namespace"]) {
      const list = async (): Promise<void> =>
        assert.equal(JSON.parse(await bench.command(noun, "list", "--json")).length, count + 1);
      await bench.time("command", `${noun} list`, list, { runs: 1 });
    }

    const changes: Record<string, (run: number) => Promise<void>> = {
      "grant to the shared role": (run) => grant(SHARED, `extra-${run}:*`),
      "create a user": (run) => access.createUser(`new-${run}`, PASSWORD),
      "change a password": (run) => access.setPassword(`user-${1 + run}`, "another password"),
      "take the shared role from one user": (run) => access.removeRole(SHARED, `user-${10 + run}`),
      "delete a user": (run) => access.deleteUser(`user-${20 + run}`),
      "rename a namespace": (run) => namespaces.update(`user-${run}`, "renamed", ""),
      "delete a namespace": (run) => namespaces.remove(`user-${30 + run}`),
      "rotate the signing key": () => access.rotateKey(),
    };
    for (const [what, change] of Object.entries(changes)) await bench.time("admin client", what, change);
    await bench.time(
      "admin client",
      "delete the shared role, ending all logins",
      () => access.removeRole(SHARED),
      { runs: 1 },
    );
  },
};
