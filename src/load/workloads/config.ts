import { encodeMessage } from "../../client/messages.js";
import { makeConfigs, publishConfigs, verifyConfigs } from "../configs.js";
import { call, requireBytes } from "../shard.js";
import { deal, readLanes, type Workload } from "../workload.js";

export const configRead: Workload = {
  summary: "read configs over gRPC",
  async prepare(shard) {
    const connections = await shard.connect("config");
    const configs = await publishConfigs(shard, connections, shard.share(shard.settings.configs));
    const reads = configs.map(({ key, content }) => ({
      request: encodeMessage("ConfigQueryRequest", key, shard.headers),
      bytes: content().length,
    }));
    const lanes = readLanes(shard.laneCount, connections, reads, async (connection, { request, bytes }) =>
      requireBytes(await call(connection, request), bytes),
    );
    return { lanes, verify: () => verifyConfigs(shard, configs) };
  },
};

export const configPublish: Workload = {
  summary: "publish configs over gRPC, each time with changed content: a durable write",
  defaults: { connections: 16, inFlight: 256, configs: 256 },
  async prepare(shard) {
    const count = Math.max(shard.share(shard.settings.configs), shard.laneCount);
    const configs = makeConfigs(shard, await shard.connect("config"), count);
    const writes = configs.map(({ publication }) => publication.write);
    return { lanes: deal(writes, shard.laneCount), verify: () => verifyConfigs(shard, configs) };
  },
};
