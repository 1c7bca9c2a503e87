import assert from "node:assert/strict";
import { hash } from "node:crypto";
import type { ConfigQuery } from "../../../src/client/admin/configs.js";
import { inParallel, retry } from "../../../src/load/waiting.js";
import type { Area, Bench } from "../bench.js";
import { type EstateConfig, estateOf, named, publishAll } from "../config-estate.js";

const namespaceId = "public";

async function oneAtATime(bench: Bench, configs: EstateConfig[]): Promise<void> {
  const [connection, sdk] = [await bench.connect({ module: "config" }), bench.sdk()];
  const reads: Record<string, (config: EstateConfig) => Promise<unknown>> = {
    gRPC: async (config) => (await connection.request("ConfigQueryRequest", named(config))).content,
    SDK: async ({ dataId, groupName }) => (await sdk.config.get(dataId, { group: groupName }))?.content,
    "HTTP v1": (config) => bench.http("GET /v1/cs/configs", named(config)),
    "HTTP v2": async (config) =>
      (await bench.json<{ data: string }>("GET /v2/cs/config", named(config))).data,
    "HTTP v3": async ({ content: _content, ...id }) => (await bench.admin.configs.get(id)).content,
  };
  const drawn = (): EstateConfig[] => configs.slice(bench.data.below(configs.length - 100)).slice(0, 100);
  for (const [door, read] of Object.entries(reads)) {
    await bench.time(door, "read 100 configs", () =>
      inParallel(drawn(), async (config) => assert.equal(await read(config), config.content)),
    );
  }
  await bench.time("gRPC", "create, compare-and-set and remove 100 configs", (run) =>
    inParallel(drawn(), async ({ content, ...config }) => {
      const name = named({ ...config, dataId: `${config.dataId}-${run}` });
      await connection.request("ConfigPublishRequest", { ...name, content });
      await connection.request("ConfigPublishRequest", {
        ...name,
        content: "x",
        casMd5: hash("md5", content),
      });
      await connection.request("ConfigRemoveRequest", name);
    }),
  );
}

async function searches(bench: Bench, count: number): Promise<void> {
  const cases: [string, Partial<ConfigQuery>, number][] = [
    ["first page", {}, count],
    ["middle page", { pageNo: count / 40 }, count],
    ["last page", { pageNo: count / 20 }, count],
    ["search by name", { dataId: "*-0-77" }, 1],
    ["search by application", { appName: "app-77" }, count / 1000],
    ["search by tag", { configTags: "tag-77" }, count / 1000],
    ["search by content", { configDetail: "serial=77;" }, 1],
    ["search that all match, counted to 1,000", { dataId: "*config*", countTo: 1000 }, 1000],
  ];
  for (const [operation, query, expected] of cases) {
    await bench.time("console", operation, async () => {
      const { totalCount } = await bench.admin.configs.search({
        namespaceId,
        pageNo: 1,
        pageSize: 20,
        ...query,
      });
      assert.equal(totalCount, expected);
    });
  }
}

/** 10,000 configs in one namespace. */
export const area: Area = {
  async run(bench) {
    const configs = estateOf(bench, 10_000 * bench.scale);
    const count = configs.length;
    await bench.once("HTTP v3", "publish all, in batches", () => publishAll(bench, configs));
    await bench.deployment.settle();
    await oneAtATime(bench, configs);
    await searches(bench, count);
    await bench.time("HTTP v1", "a page of 10,000 with contents", async () => {
      const fields = { search: "accurate", pageSize: 10_000 };
      const { pageItems } = await bench.json<{ pageItems: unknown[] }>("GET /v1/cs/configs", fields);
      assert.equal(pageItems.length, 10_000);
    });
    const lists: [string, string, () => Promise<unknown[]>][] = [
      [
        "HTTP v2",
        "list a namespace",
        async () => (await bench.json<{ data: [] }>("GET /v2/cs/history/configs")).data,
      ],
      ["command", "config list", async () => JSON.parse(await bench.command("config", "list", "--json"))],
    ];
    for (const [door, operation, list] of lists)
      await bench.time(door, operation, async () => assert.equal((await list()).length, count), { runs: 1 });
    await bench.time(
      "HTTP v3",
      "let all history expire",
      async () => {
        await bench.http("PUT /v3/muster/config/retention", { maxAgeMs: 0 });
        const isEmpty = async (): Promise<void> =>
          assert.match(await bench.http("GET /v3/muster/config/retention"), /"usedBytes":0/);
        await retry(isEmpty, 30_000, 200);
      },
      { runs: 1 },
    );
  },
};
