import assert from "node:assert/strict";
import { join } from "node:path";
import { AdminClient } from "../../../src/client/admin/index.js";
import { muster } from "../../contenders.js";
import { Deployment } from "../../deployment.js";
import type { Area } from "../bench.js";
import { estateOf, publishAll } from "../config-estate.js";

/** 10,000 configs, copied to a second node. The CPU time and the holds are those of the source. */
export const area: Area = {
  async run(bench) {
    const configs = estateOf(bench, 10_000 * bench.scale);
    const target = await Deployment.create(muster([], []), 1, join(bench.directory, "target"));
    const [address] = target.addresses as [string];
    try {
      await Promise.all([target.start(), publishAll(bench, configs)]);
      await bench.once("command", "migrate", async () => {
        await bench.command("migrate", "--from", bench.address, "--address", address);
        assert.equal((await new AdminClient({ address }).namespaces.list())[0]?.configCount, configs.length);
      });
    } finally {
      await target.wipe();
    }
  },
};
