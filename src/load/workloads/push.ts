import type { Connection } from "../../client/connection.js";
import { type Config, publishConfigs, verifyConfigs } from "../configs.js";
import { markOf, type RevisedRequest } from "../revised-request.js";
import { endpointOf, onServicePush, type ServiceInfo, Services } from "../services.js";
import type { Shard } from "../shard.js";
import { Arrivals } from "../waiting.js";
import { cycle, times, type Workload } from "../workload.js";

const FAN_OUT = { defaults: { connections: 5000, timeout: 60 }, oneThread: true, pauseMs: 1000 };

/** A write whose operation lasts until a number of connections have been told of it. */
class WatchedWrite {
  #told: Arrivals<Connection> | undefined;

  constructor(
    private readonly shard: Shard,
    readonly request: RevisedRequest,
    private readonly watchers: number,
  ) {}

  readonly operate = async (): Promise<void> => {
    this.#told = new Arrivals(this.watchers);
    await this.request.write();
    await this.#told.all(this.shard.timeoutMs);
  };

  tell(connection: Connection): void {
    this.#told?.add(connection);
  }
}

/** Counts a push only if it shows an instance as last written. `writes` is keyed by endpoint. */
function watchRevisions(subscriber: Connection, writes: Map<string, WatchedWrite>): void {
  onServicePush(subscriber, ({ hosts }: ServiceInfo) => {
    for (const host of hosts) {
      const write = writes.get(endpointOf(host));
      if (write && host.weight === markOf(write.request.sent)) write.tell(subscriber);
    }
  });
}

export const push: Workload = {
  summary: "time from a change on the first address to its push to a subscriber on the last",
  // Enough lanes to hold the rate against a server that takes three seconds to push.
  defaults: { rate: 1000, inFlight: 3000, services: 1000 },
  async prepare(shard) {
    const services = new Services(shard);
    const { addresses } = shard.settings;
    const names = shard.data.names(
      "service",
      Math.min(shard.share(shard.settings.services), shard.laneCount),
    );
    const half = Math.ceil(shard.connectionCount / 2);
    const serviceSize = Math.ceil(shard.laneCount / names.length);
    const publishers = await shard.connect("naming", Math.max(half, serviceSize), addresses[0]);
    const subscribers = await shard.connect("naming", half, addresses.at(-1));

    const writes = new Map(
      times(shard.laneCount, (lane) => {
        const client = cycle(publishers, (lane % names.length) + Math.floor(lane / names.length));
        const instance = shard.data.instance();
        const request = services.registration({ client, service: cycle(names, lane) }, instance);
        return [endpointOf(instance), new WatchedWrite(shard, request, 1)];
      }),
    );
    await shard.each(writes.values(), ({ request }) => request.write());
    for (const subscriber of subscribers) watchRevisions(subscriber, writes);
    await shard.each(names.entries(), ([index, service]) =>
      services.subscribe({ client: cycle(subscribers, index), service }),
    );
    return { lanes: [...writes.values()].map(({ operate }) => operate), verify: services.verify };
  },
};

export const fanOut: Workload = {
  summary: "time from one change until all --connections subscribers have the new list of --instances",
  ...FAN_OUT,
  defaults: { ...FAN_OUT.defaults, instances: 10 },
  async prepare(shard) {
    const services = new Services(shard);
    const [service] = shard.data.names("service", 1) as [string];
    const [client, neighbour] = (await shard.connect("naming", 2)) as [Connection, Connection];
    await services.populate(service, shard.settings.instances - 1, [neighbour]);
    const instance = shard.data.instance();
    const write = new WatchedWrite(
      shard,
      services.registration({ client, service }, instance),
      shard.connectionCount,
    );
    await write.request.write();

    const writes = new Map([[endpointOf(instance), write]]);
    await shard.each(await shard.connect("naming"), (subscriber) => {
      watchRevisions(subscriber, writes);
      return services.subscribe({ client: subscriber, service });
    });
    return { lanes: [write.operate], verify: services.verify };
  },
};

export const laneFanOut: Workload = {
  ...fanOut,
  summary: "as fan-out, with Muster's deltas",
  streamLane: true,
};

export const configFanOut: Workload = {
  summary: "time from one publish until all --connections listeners have been told",
  ...FAN_OUT,
  async prepare(shard) {
    const configs = await publishConfigs(shard, await shard.connect("config", 1), 1);
    const [{ key, connection, publication }] = configs as [Config];
    const { md5 } = await connection.request("ConfigQueryRequest", key);
    const write = new WatchedWrite(shard, publication, shard.connectionCount);
    await shard.each(await shard.connect("config"), (listener) => {
      listener.on("push", ({ type }) => type === "ConfigChangeNotifyRequest" && write.tell(listener));
      return listener.request("ConfigBatchListenRequest", {
        listen: true,
        configListenContexts: [{ ...key, md5 }],
      });
    });
    return { lanes: [write.operate], verify: () => verifyConfigs(shard, configs) };
  },
};
