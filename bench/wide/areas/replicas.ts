import { inParallel } from "../../../src/load/waiting.js";
import { times } from "../../../src/load/workload.js";
import type { Area } from "../bench.js";
import { register, registerBatch, untilGauge } from "../discovery.js";

/** Three nodes. The last takes a batch of 1,000 instances and 4,000 services of one, and is then lost. */
export const area: Area = {
  nodes: 3,
  serveFlags: ["--grace-ms", "3000"],
  async run(bench) {
    const { deployment } = bench;
    const batch = times(1000 * bench.scale, () => bench.data.instance());
    const names = bench.data.names("service", 4000 * bench.scale);
    const provider = await bench.connect({ lane: true }, deployment.addresses[2]);
    await bench.once("gRPC", "copy a batch", async () => {
      await registerBatch(provider, batch);
      await untilGauge(bench, "muster_instances", batch.length);
    });
    await bench.once("gRPC, lane", "copy each service", async () => {
      await inParallel(names, (name) => register(provider, bench.data.instance(), name));
      await untilGauge(bench, "muster_instances", batch.length + names.length);
    });
    await bench.once("none", "the owner is killed, and its copy goes", async () => {
      await deployment.node(2).stop("SIGKILL");
      await untilGauge(bench, "muster_instances", 0);
    });
  },
};
