import assert from "node:assert/strict";
import { times } from "../../../src/load/workload.js";
import type { Area } from "../bench.js";

/** One service of 1,000 instances, registered in one batch. */
export const area: Area = {
  async run(bench) {
    const instances = times(1000 * bench.scale, () => bench.data.instance());
    const service = { namespace: "public", groupName: "DEFAULT_GROUP", serviceName: "orders" };
    const provider = await bench.connect();
    await bench.once("gRPC", "register a batch", () =>
      provider.request("BatchInstanceRequest", { ...service, type: "batchRegisterInstance", instances }),
    );
    await bench.time("HTTP v1", "list instances", async () => {
      const { hosts } = await bench.json<{ hosts: unknown[] }>("GET /v1/ns/instance/list", service);
      assert.equal(hosts.length, instances.length);
    });
    await bench.time("command", "instance list", async () => {
      assert.equal(
        JSON.parse(await bench.command("instance", "list", "orders", "--json")).length,
        instances.length,
      );
    });
  },
};
