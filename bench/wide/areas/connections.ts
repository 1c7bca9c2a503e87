import type { Connection } from "../../../src/client/index.js";
import { Arrivals, inParallel } from "../../../src/load/waiting.js";
import { times } from "../../../src/load/workload.js";
import type { Area } from "../bench.js";
import { ORDERS, register, timeCount, timeService, untilGauge, WAIT_MS } from "../discovery.js";

/** 1,000 connections. Each registers an instance of one service, and subscribes to another. */
export const area: Area = {
  async run(bench) {
    const instances = times(1000 * bench.scale, () => bench.data.instance());
    const count = instances.length;
    const clients: Connection[] = [];
    await bench.once("gRPC", "connect and register", () =>
      inParallel(instances, async (instance) => {
        const client = await bench.connect();
        clients.push(client);
        await register(client, instance);
      }),
    );
    await timeService(bench, instances);

    const provider = await bench.connect();
    let pushed = new Arrivals<Connection>(count);
    await bench.once("gRPC", "subscribe all", async () => {
      await inParallel(clients, (client) => {
        client.on("push", ({ type }) => type === "NotifySubscriberRequest" && pushed.add(client));
        return client.request("SubscribeServiceRequest", {
          ...ORDERS,
          serviceName: "stock",
          subscribe: true,
        });
      });
      await pushed.all(WAIT_MS);
    });
    await bench.time("gRPC", "push a change to all", async () => {
      pushed = new Arrivals(count);
      await register(provider, bench.data.instance(), "stock");
      await pushed.all(WAIT_MS);
    });
    const stock = "serviceName=stock";
    await timeCount(
      bench,
      ["console", "page of subscribers"],
      `/v3/admin/ns/service/subscribers?${stock}&pageSize=20`,
      '"agent":',
      20,
    );
    await timeCount(
      bench,
      ["HTTP v2", "list subscribers"],
      `/v2/ns/client/service/subscriber/list?${stock}`,
      '"ip":',
      count,
    );
    await bench.time("HTTP v2", "list clients", () => bench.http("GET /v2/ns/client/list"));
    await bench.time("HTTP", "metrics", () => bench.http("GET /actuator/prometheus"));
    await bench.once("gRPC", "close all at once", async () => {
      await Promise.all([provider, ...clients].map((client) => client.close()));
      await untilGauge(bench, "muster_instances", 0);
    });
  },
};
