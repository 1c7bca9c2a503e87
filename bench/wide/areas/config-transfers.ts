import assert from "node:assert/strict";
import { join } from "node:path";
import type { Area, Bench } from "../bench.js";
import { estateOf, publishAll } from "../config-estate.js";

const ONCE = { runs: 1 };

async function archives(bench: Bench, count: number): Promise<void> {
  const { configs, namespaces } = bench.admin;
  for (const id of ["imported", "cloned"]) await namespaces.create(id);
  let archive: Blob | undefined;
  const exportAll = async (): Promise<void> => {
    archive = await configs.exportArchive("public");
  };
  const importAll = async (): Promise<void> =>
    assert.equal((await configs.importArchive("imported", archive as Blob, "abort")).succCount, count);
  await bench.time("console", "export", exportAll, ONCE);
  await bench.time("console", "import", importAll, { ...ONCE, prepare: async () => archive ?? exportAll() });

  const page = { pageNo: 1, pageSize: 1000 * bench.scale };
  const { items } = await configs.search({ namespaceId: "public", ...page });
  const copies = items.map(({ id, groupName, dataId }) => ({
    configId: id,
    targetGroupName: groupName,
    targetDataId: dataId,
  }));
  await bench.time(
    "console",
    "export 1,000 by id",
    () =>
      configs.exportArchive(
        "public",
        items.map(({ id }) => id),
      ),
    ONCE,
  );
  await bench.once("console", "clone 1,000", async () =>
    assert.equal((await configs.clone(copies, "cloned", "abort")).succCount, copies.length),
  );
  const doomed = await configs.search({ namespaceId: "cloned", pageNo: 1, pageSize: 100 * bench.scale });
  await bench.time(
    "console",
    "delete 100 by id",
    () => configs.removeAll(doomed.items.map(({ id }) => id)),
    ONCE,
  );
}

async function syncs(bench: Bench): Promise<void> {
  const configs = estateOf(bench, 500 * bench.scale, "pulled");
  await publishAll(bench, configs);
  const sync = async (steps: number, ...flags: string[]): Promise<void> => {
    const printed = await bench.command("config", "sync", join(bench.directory, "files"), "--json", ...flags);
    assert.equal(JSON.parse(printed).length, steps);
  };
  await bench.once("command", "config sync --pull, 500 files", () =>
    sync(configs.length, "--pull", "-n", "pulled"),
  );
  await bench.time("command", "config sync, 500 new files", () => sync(configs.length, "-n", "pushed"), ONCE);
  await bench.time("command", "config sync, no change", () => sync(0, "-n", "pulled"), ONCE);
}

/** 5,000 configs, moved in and out. Ten times that is the most that an archive may hold. */
export const area: Area = {
  async run(bench) {
    const configs = estateOf(bench, 5000 * bench.scale);
    await bench.once("HTTP v3", "publish all, in batches", () => publishAll(bench, configs));
    await syncs(bench);
    await archives(bench, configs.length);
  },
};
