import { Arrivals, inParallel } from "../../../src/load/waiting.js";
import type { Area } from "../bench.js";
import { ORDERS, timeCount, untilGauge, WAIT_MS } from "../discovery.js";

/** One connection, such as a gateway's, that subscribes to 5,000 services. */
export const area: Area = {
  async run(bench) {
    const names = bench.data.names("service", 5000 * bench.scale);
    const gateway = await bench.connect({ lane: true });
    const pushed = new Arrivals<unknown>(names.length);
    gateway.on("push", ({ body }) => pushed.add((body.serviceInfo as { name: string } | undefined)?.name));
    await bench.once("gRPC, lane", "subscribe to each", async () => {
      await inParallel(names, (serviceName) =>
        gateway.request("SubscribeServiceRequest", { ...ORDERS, serviceName, subscribe: true }),
      );
      await pushed.all(WAIT_MS);
    });
    const client = `clientId=${gateway.id}`;
    await timeCount(bench, ["HTTP v2", "describe a client"], `/v2/ns/client?${client}`, '"GRPC"', 1);
    await timeCount(
      bench,
      ["HTTP v2", "list its subscriptions"],
      `/v2/ns/client/subscribe/list?${client}`,
      "-service-",
      names.length,
    );
    await bench.once("gRPC", "close the connection", async () => {
      await gateway.close();
      await untilGauge(bench, "muster_subscriptions", 0);
    });
  },
};
