import { times } from "../../../src/load/workload.js";
import type { Area } from "../bench.js";
import { fieldsOf, sendAll, timeService, untilGauge } from "../discovery.js";

/** One service of 1,000 persistent instances. Nothing listens at their addresses, so they are not checked. */
export const area: Area = {
  serveFlags: ["--health-checks", "off"],
  async run(bench) {
    const instances = times(1000 * bench.scale, () => bench.data.instance());
    const requests = instances.map((one) => ({ ...fieldsOf(one), ephemeral: "false" }));
    await bench.once("HTTP v2", "register each", () => sendAll(bench, "POST", "/v2/ns/instance", requests));
    await timeService(bench, instances);
    await bench.once("HTTP v2", "override a tenth, one by one", () =>
      sendAll(bench, "PUT", "/v2/ns/instance", requests.slice(0, requests.length / 10)),
    );
    await bench.once("HTTP v2", "deregister each", async () => {
      await sendAll(bench, "DELETE", "/v2/ns/instance", requests);
      await untilGauge(bench, "muster_instances", 0);
    });
  },
};
