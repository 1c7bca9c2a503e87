import assert from "node:assert/strict";
import { inParallel } from "../../../src/load/waiting.js";
import { times } from "../../../src/load/workload.js";
import type { Area, Bench } from "../bench.js";
import { named } from "../config-estate.js";

const idOf = (dataId: string): { namespaceId: string; groupName: string; dataId: string } => ({
  namespaceId: "public",
  groupName: "DEFAULT_GROUP",
  dataId,
});

async function history(bench: Bench): Promise<void> {
  const { configs } = bench.admin;
  const id = idOf("busy");
  const sdk = bench.sdk();
  const changes = times(2000 * bench.scale, (at) => `change=${at}`);
  await bench.once("SDK", "change one config 2,000 times", () =>
    inParallel(changes, (content) => sdk.config.publish(id.dataId, content)),
  );
  await bench.time("console", "last page of its history", async () =>
    assert.equal(
      (await configs.historyPage(id, { pageNo: changes.length / 20, pageSize: 20 })).items.length,
      20,
    ),
  );
  await bench.time(
    "command",
    "config history",
    async () =>
      assert.equal(
        JSON.parse(await bench.command("config", "history", id.dataId, "--json")).length,
        changes.length,
      ),
    { runs: 1 },
  );
  await bench.time("command", "config rollback", () => bench.command("config", "rollback", id.dataId), {
    runs: 1,
  });
  const connection = await bench.connect({ module: "config" });
  await bench.once("gRPC", "change its 10 gray versions 2,000 times", () =>
    inParallel(changes.entries(), ([at, content]) =>
      connection.request("ConfigPublishRequest", {
        ...named(id),
        content,
        additionMap: { tag: `ring-${at % 10}` },
      }),
    ),
  );
  await bench.time("HTTP v1", "read the main version's last change", () =>
    bench.http("GET /v1/cs/history/previous", named(id)),
  );
  await bench.time("console", "list the gray versions", async () =>
    assert.equal((await configs.grays(id)).length, 10),
  );
  await bench.time("console", "promote one", (run) => configs.promoteGray(id, `tag_ring-${run}`));
}

async function largeContent(bench: Bench): Promise<void> {
  const id = idOf("large");
  const content = bench.data.content(2 ** 20 * bench.scale - 1);
  const sdk = bench.sdk();
  const { configs } = bench.admin;
  await bench.once("SDK", "publish 1 MiB", () => sdk.config.publish(id.dataId, content));
  const reads: Record<string, () => Promise<string | undefined>> = {
    SDK: async () => (await sdk.config.get(id.dataId))?.content,
    "HTTP v1": () => bench.http("GET /v1/cs/configs", named(id)),
    "HTTP v2": async () => (await bench.json<{ data: string }>("GET /v2/cs/config", named(id))).data,
    console: async () => (await configs.get(id)).content,
  };
  for (const [door, read] of Object.entries(reads))
    await bench.time(door, "read it", async () => assert.ok((await read()) === content));
  await bench.time("console", "publish 1 MiB", (run) => configs.publish(id, { content: content + run }));
  const [newest] = await configs.history(id);
  await bench.time("console", "read both sides of a change", () => configs.change(id, newest?.id as number));
}

async function namespaces(bench: Bench): Promise<void> {
  const admin = bench.admin.namespaces;
  const ids = bench.data.names("namespace", 500 * bench.scale);
  await bench.once("HTTP v3", "create 500 namespaces", () => inParallel(ids, (id) => admin.create(id)));
  await bench.time("HTTP v3", "list them", async () =>
    assert.equal((await admin.list()).length, ids.length + 1),
  );
  await bench.time("console", "list them", async () =>
    assert.equal((await admin.overview()).length, ids.length + 1),
  );
}

async function locks(bench: Bench): Promise<void> {
  const connection = await bench.connect({ module: "lock" });
  const keys = bench.data.names("lock", 1000 * bench.scale);
  for (const lockOperationEnum of ["ACQUIRE", "RELEASE"]) {
    await bench.once("gRPC", `${lockOperationEnum.toLowerCase()} 1,000 locks`, () =>
      inParallel(keys, async (key) => {
        const lockInstance = { key, lockType: "NACOS_LOCK", expiredTime: 600_000 };
        assert.ok(
          (await connection.request("LockOperationRequest", { lockOperationEnum, lockInstance })).result,
        );
      }),
    );
  }
}

/** A long history, gray versions, a large content, many namespaces and many locks. */
export const area: Area = {
  async run(bench) {
    for (const part of [history, largeContent, namespaces, locks]) await part(bench);
  },
};
