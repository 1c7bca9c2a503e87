// muster bench ./docs/examples/workloads/read-own-write.js

/** @type {import("muster-registry/load").Workload} */
export default {
  summary: "publish a config, and fail unless the next read returns it",
  defaults: { connections: 4 },

  // Runs once on each generator thread, untimed. Connections are closed for you.
  async prepare(shard) {
    const connections = await shard.connect("config");
    const last = new Map();
    const lanes = connections.map((connection, index) => {
      const key = {
        tenant: shard.settings.namespace,
        group: "example",
        dataId: `own-${shard.index}-${index}`,
      };
      shard.defer(() => connection.request("ConfigRemoveRequest", key));
      let written = 0;
      // One timed operation.
      return async () => {
        const content = `count=${++written}`;
        await connection.request("ConfigPublishRequest", { ...key, content });
        last.set(key, content);
        const read = await connection.request("ConfigQueryRequest", key);
        if (read.content !== content) throw new Error(`read ${read.content} after writing ${content}`);
      };
    });
    // After the load: every node should have each lane's last write.
    const verify = () =>
      shard.onEveryNode("config", [...last], async (connection, [key, content]) => {
        const read = await connection.request("ConfigQueryRequest", key);
        if (read.content !== content)
          throw new Error(`${connection.address} has ${read.content}, not ${content}`);
      });
    return { lanes, verify };
  },
};
