import { times } from "../../../src/load/workload.js";
import type { Area } from "../bench.js";
import { fieldsOf, registerBatch, sendAll, timeCount, timeService, untilGauge } from "../discovery.js";

/** One service of 1,000 instances, registered in one batch. */
export const area: Area = {
  async run(bench) {
    const instances = times(1000 * bench.scale, () => bench.data.instance());
    const [first, second] = [await bench.connect(), await bench.connect()];
    await bench.once("gRPC", "register a batch", () => registerBatch(first, instances));
    await bench.time(
      "gRPC",
      "replace the batch",
      (run) => registerBatch(first, instances.slice((run + 1) % 2)),
      { runs: 4 },
    );
    await timeCount(
      bench,
      ["HTTP v2", "list what a client registered"],
      `/v2/ns/client/publish/list?clientId=${first.id}`,
      '"ip":',
      instances.length,
    );
    await timeService(bench, instances);
    await bench.once("gRPC", "register it again on a new connection", () => registerBatch(second, instances));
    await bench.once("gRPC", "close the old connection", async () => {
      await first.close();
      await untilGauge(bench, "muster_instances", instances.length);
    });
    await bench.once("HTTP v1", "register each beside the batch", () =>
      sendAll(
        bench,
        "POST",
        "/v1/ns/instance",
        instances.map((one) => fieldsOf(one)),
      ),
    );
  },
};
