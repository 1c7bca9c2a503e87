import assert from "node:assert/strict";
import { join } from "node:path";
import { inParallel } from "../../../src/load/waiting.js";
import { times } from "../../../src/load/workload.js";
import type { EventQuery } from "../../../src/model/events.js";
import { addUser, logIn, resourcesFor } from "../accounts.js";
import type { Area, Bench } from "../bench.js";

const GROUP = "DEFAULT_GROUP";
const BATCH = 250;
const INSTANCE = { ip: "127.0.0.1", port: 8080 };
const FIRST_PAGE = { namespaceId: "public", pageNo: 1, pageSize: 20 };

async function fill(bench: Bench, names: string[]): Promise<void> {
  const sdk = bench.sdk({ lane: true });
  await bench.once("SDK, HTTP", "register the services and publish the configs", async () => {
    for (let from = 0; from < names.length; from += BATCH) {
      const batch = names.slice(from, from + BATCH);
      const body = JSON.stringify(
        batch.map((dataId) => ({ groupName: GROUP, dataId, content: dataId.repeat(10) })),
      );
      await Promise.all([
        bench.http(
          "POST /v3/muster/config/batch",
          {},
          { body, headers: { "content-type": "application/json" } },
        ),
        ...batch.map((name) => sdk.naming.register(name, INSTANCE)),
      ]);
    }
  });
  await bench.once("gRPC", "connect and subscribe", () =>
    inParallel(names.slice(0, 100 * bench.scale), async (serviceName) => {
      const connection = await bench.connect();
      await connection.request("SubscribeServiceRequest", { serviceName, groupName: GROUP, subscribe: true });
    }),
  );
}

async function filteredLists(bench: Bench, names: string[]): Promise<void> {
  await addUser(bench, "reader", ["reader"]);
  await inParallel([...resourcesFor(names, "naming"), ...resourcesFor(names, "config")], (resource) =>
    bench.admin.access.addPermission({ role: "reader", resource, action: "r" }),
  );
  const { admin, as } = await logIn(bench, "reader");
  const connection = await bench.connect(as);
  const page = { ...FIRST_PAGE, namespace: "public", groupName: GROUP };
  const counts: [door: string, what: string, count: () => Promise<unknown>][] = [
    [
      "gRPC",
      "service names",
      async () => (await connection.request<{ count: number }>("ServiceListRequest", page)).count,
    ],
    ["admin client", "services", async () => (await admin.services.search(FIRST_PAGE)).totalCount],
    ["admin client", "configs", async () => (await admin.configs.search(FIRST_PAGE)).totalCount],
  ];
  for (const [door, what, count] of counts)
    await bench.time(door, `${what} under all the permissions`, async () =>
      assert.ok(Number(await count()) >= names.length),
    );
  await bench.time("admin client", "events under all the permissions", async () => {
    const { events, next } = await admin.events.list();
    assert.ok(events.length > 0 || next);
  });
}

async function history(bench: Bench, oldest: string): Promise<void> {
  const { events } = bench.admin;
  const searches: Record<string, EventQuery> = {
    "the latest events": {},
    "1,000 events": { limit: 1000 },
    "the audit trail": { types: ["audit"] },
    "1,000 lines of the audit trail": { types: ["audit"], limit: 1000 },
    "events of the oldest service": { service: oldest },
    "events of the oldest config": { dataId: oldest },
  };
  for (const [what, query] of Object.entries(searches))
    await bench.time("admin client", what, async () =>
      assert.ok((await events.list(query)).events.length > 0),
    );
  await bench.time(
    "admin client",
    "decode the whole history",
    async () => {
      let cursor: string | undefined;
      do {
        const page = await events.list({ port: 1, cursor });
        assert.deepEqual(page.events, []);
        cursor = page.next ?? undefined;
      } while (cursor);
    },
    { runs: 1 },
  );
  await bench.time("admin client", "why an instance is listed", async () =>
    assert.equal((await events.why({ name: oldest }, INSTANCE)).state, "serving"),
  );
}

async function views(bench: Bench): Promise<void> {
  const { data: clientIds } = await bench.json<{ data: string[] }>("GET /v3/admin/ns/client/list");
  assert.ok(clientIds.length > 100 * bench.scale);
  const routes = [
    "/actuator/prometheus",
    "/v1/console/health/readiness",
    "/v1/ns/operator/metrics?onlyStatus=false",
    "/v1/core/cluster/nodes",
    "/v3/muster/cluster",
    "/v3/muster/cluster/figures",
    "/v3/muster/namespaces",
    "/v3/muster/diagnostics",
    "/v3/admin/ns/client/list",
  ];
  for (const route of routes) {
    const [path, query] = route.split("?");
    await bench.time("HTTP", `${path}`, () =>
      bench.http(`GET ${path}`, Object.fromEntries(new URLSearchParams(query))),
    );
  }
  const last = (run: number): string => clientIds.at(-1 - run) as string;
  await bench.time("HTTP", "describe a connection", (run) =>
    bench.http("GET /v3/admin/ns/client", { clientId: last(run) }),
  );
  await bench.time("admin client", "close a connection", (run) =>
    bench.admin.incidents.disconnect(last(run)),
  );
}

/** A node with 10,000 services, 10,000 configs, the history of their making and 100 connections; a user with 100 permissions of each kind. */
export const area: Area = {
  login: true,
  async run(bench) {
    const names = bench.data.names("app", 10_000 * bench.scale);
    await fill(bench, names);
    await filteredLists(
      bench,
      times(100 * bench.scale, (at) => names[at * 100] as string),
    );
    await history(bench, names[0] as string);
    await views(bench);
    const backup = join(bench.directory, "a.backup");
    await bench.once("command", "backup", () => bench.command("backup", backup));
    const commands: Record<string, string[]> = {
      restore: [backup, "--data-dir", join(bench.directory, "restored")],
      doctor: [bench.address],
      "cluster status": [],
      "events list": ["--limit", "1000"],
      "incident diagnostics": [join(bench.directory, "bundle.json")],
    };
    for (const [command, args] of Object.entries(commands))
      await bench.time("command", command, () => bench.command(...command.split(" "), ...args), { runs: 1 });
  },
};
