import assert from "node:assert/strict";
import { hash } from "node:crypto";
import type { Connection } from "../../../src/client/index.js";
import { Arrivals, inParallel } from "../../../src/load/waiting.js";
import { times } from "../../../src/load/workload.js";
import type { Area, Bench } from "../bench.js";
import { type EstateConfig, estateOf, named, publishAll } from "../config-estate.js";

const PUSH_TIMEOUT_MS = 30_000;

async function listen(connection: Connection, configs: EstateConfig[]): Promise<void> {
  const configListenContexts = configs.map((config) => ({
    ...named(config),
    md5: hash("md5", config.content),
  }));
  const reply = await connection.request("ConfigBatchListenRequest", { listen: true, configListenContexts });
  assert.deepEqual(reply.changedConfigs, []);
}

async function pushedToAll(
  connections: Connection[],
  marker: string,
  change: () => Promise<unknown>,
): Promise<void> {
  const arrivals = new Arrivals<Connection>(connections.length);
  for (const connection of connections) {
    connection.removeAllListeners("push");
    connection.on("push", ({ body }) => JSON.stringify(body).includes(marker) && arrivals.add(connection));
  }
  await change();
  await arrivals.all(PUSH_TIMEOUT_MS);
}

async function manyConfigs(bench: Bench, configs: EstateConfig[]): Promise<void> {
  const clientIp = "127.0.0.99";
  const connection = await bench.connect({ module: "config", clientIp });
  await bench.once("gRPC", "listen to 1,000 configs", () => listen(connection, configs));
  await bench.time("gRPC", "listen to them again", () => listen(connection, configs));
  await bench.time("HTTP v1", "poll them", async () => {
    const entries = configs.map(
      ({ dataId, groupName, content }) => `${dataId}\x02${groupName}\x02${hash("md5", content)}\x01`,
    );
    assert.equal(
      await bench.http("POST /v1/cs/configs/listener", { "Listening-Configs": entries.join("") }),
      "",
    );
  });
  await bench.time(
    "SDK",
    "listen to them",
    async () => {
      const sdk = bench.sdk();
      await inParallel(configs, ({ dataId, groupName }) =>
        sdk.config.listen(dataId, () => {}, { group: groupName }),
      );
      await sdk.close();
    },
    { runs: 1 },
  );
  await bench.time("HTTP v3", "list what an address listens to", async () => {
    const { data } = await bench.json<{ data: { listenersStatus: object } }>("GET /v3/admin/cs/listener", {
      ip: clientIp,
    });
    assert.equal(Object.keys(data.listenersStatus).length, configs.length);
  });
  await connection.close();
}

async function manyClients(bench: Bench, configs: EstateConfig[]): Promise<void> {
  const connections: Connection[] = [];
  await bench.once("gRPC", "200 clients listen to 50 configs each", () =>
    inParallel(times(200 * bench.scale, String), async () => {
      const connection = await bench.connect({ module: "config" });
      connections.push(connection);
      await listen(connection, configs.slice(0, 50));
    }),
  );
  const { content: _content, ...config } = configs[0] as EstateConfig;
  const admin = bench.admin.configs;
  await bench.time("gRPC", "tell them of a change", (run) =>
    pushedToAll(connections, config.dataId, () => admin.publish(config, { content: `run=${run}` })),
  );
  await bench.time("console", "list them", async () =>
    assert.equal(
      (await admin.listeners(config, { pageNo: 1, pageSize: 20 })).listeners.totalCount,
      connections.length,
    ),
  );
  await bench.time("HTTP v3", "list what an idle address listens to", () =>
    bench.http("GET /v3/admin/cs/listener", { ip: "127.0.0.98" }),
  );

  const watchers = connections.slice(0, 20 * bench.scale);
  const request = { groupKeyPattern: "public>>*>>order-*", watchType: "WATCH", initializing: true };
  await bench.once("gRPC", "20 fuzzy watches of 100 names", () =>
    pushedToAll(watchers, "FINISH", () =>
      inParallel(watchers, (one) => one.request("ConfigFuzzyWatchRequest", request)),
    ),
  );
  await bench.time("gRPC", "tell them of a new name", (run) => {
    const dataId = `order-new-${run}`;
    return pushedToAll(watchers, dataId, () => admin.publish({ ...config, dataId }, { content: "x" }));
  });
}

/** 1,000 configs on one connection, and 200 connections on one config. */
export const area: Area = {
  async run(bench) {
    const configs = estateOf(bench, 1000 * bench.scale);
    await publishAll(bench, configs);
    await manyConfigs(bench, configs);
    await manyClients(bench, configs);
  },
};
