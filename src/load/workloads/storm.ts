import { onServicePush, type ServiceInfo, Services } from "../services.js";
import { Arrivals } from "../waiting.js";
import { cycle, times, type Workload } from "../workload.js";

const SUBSCRIPTIONS = 10;

export const storm: Workload = {
  summary:
    "all --connections connect, register and subscribe to 10 services at once, until all lists are right",
  defaults: { connections: 5000, services: 500, timeout: 120 },
  once: true,
  async prepare(shard) {
    const services = new Services(shard);
    const names = shard.data.names("service", shard.share(shard.settings.services));
    const lanes = times(shard.connectionCount, (index) => {
      const service = cycle(names, shard.data.skewedBelow(names.length));
      const instance = shard.data.instance();
      services.expect(service, instance);
      const wanted = new Set<string>();
      while (wanted.size < Math.min(SUBSCRIPTIONS, names.length)) {
        wanted.add(cycle(names, shard.data.below(names.length)));
      }

      return async (): Promise<void> => {
        const client = await shard.open("naming", shard.addressOf(index));
        const complete = new Arrivals<string>(wanted.size);
        // Lists only grow during the storm, so one of the right length is right.
        const take = ({ name, hosts }: ServiceInfo): void => {
          if (hosts.length === services.sizeOf(name)) complete.add(name);
        };
        onServicePush(client, take);
        await services.register({ client, service }, [instance]);
        for (const name of wanted) take(await services.subscribe({ client, service: name }));
        await complete.all(shard.timeoutMs);
      };
    });
    return { lanes, verify: services.verify };
  },
};
