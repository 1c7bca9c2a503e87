import { times } from "../../../src/load/workload.js";
import type { Area } from "../bench.js";
import { fieldsOf, sendAll, timeCount, timeService, untilGauge } from "../discovery.js";

const TIMINGS = {
  "preserved.heart.beat.interval": "1000",
  "preserved.heart.beat.timeout": "2000",
  "preserved.ip.delete.timeout": "3000",
};

/** One service of 1,000 instances that beat over HTTP. Expiry is paused until the end, so that all lapse at once. */
export const area: Area = {
  async run(bench) {
    const expire = (value: boolean): Promise<string> =>
      bench.http("PUT /v1/ns/operator/switches", { entry: "expireInstance", value });
    const instances = times(1000 * bench.scale, () => bench.data.instance());
    const requests = instances.map((one) => fieldsOf({ ...one, metadata: { ...one.metadata, ...TIMINGS } }));
    await expire(false);
    await bench.once("HTTP v1", "register each", () => sendAll(bench, "POST", "/v1/ns/instance", requests));
    await bench.time("HTTP v1", "beat each", () => sendAll(bench, "PUT", "/v1/ns/instance/beat", requests), {
      runs: 1,
    });
    await timeService(bench, instances);
    await timeCount(bench, ["HTTP v2", "list clients"], "/v2/ns/client/list", "#true", instances.length);
    await bench.once("none", "all expire", async () => {
      await expire(true);
      await untilGauge(bench, "muster_instances", 0);
    });
  },
};
