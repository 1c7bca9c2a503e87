import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Connection } from "../../client/connection.js";
import { encodeMessage } from "../../client/messages.js";
import { placeSlots, Services } from "../services.js";
import { call, requireBytes, type Shard } from "../shard.js";
import { inParallel } from "../waiting.js";
import { cycle, deal, type Lane, readLanes, times, type Workload } from "../workload.js";

/** Less than any server's JSON for one instance. */
export const LEAST_INSTANCE_BYTES = 150;
const CHANGING_INSTANCES_PER_CONNECTION = 10;
const MEAN_STANDING_SERVICE_SIZE = 50;

async function registerLanes(shard: Shard, services: Services, instanceCount: number): Promise<Lane[]> {
  const connections = await shard.connect("naming");
  const slotCount = Math.max(instanceCount, shard.laneCount);
  const slots = placeSlots(shard, connections, slotCount, shard.share(shard.settings.services));
  const writes = slots.map((slot) => services.registration(slot, shard.data.instance()).write);
  await shard.each(writes, (write) => write());
  return deal(writes, shard.laneCount);
}

/** Registers services of equal size, and resolves once every node lists them. */
export async function populateServices(
  shard: Shard,
  connections: Connection[],
): Promise<{ services: Services; names: string[]; size: number }> {
  const services = new Services(shard);
  const names = shard.data.names("service", shard.share(shard.settings.services));
  const size = Math.ceil(shard.settings.instances / shard.settings.services);
  await shard.each(names, (name) => services.populate(name, size, connections));
  await services.verify();
  return { services, names, size };
}

/** A server probes persistent instances, so each is given a real port of the generator's own. */
async function listenForProbes(shard: Shard): Promise<number> {
  const listener = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(listener, "listening");
  shard.defer(() => listener.close());
  return (listener.address() as AddressInfo).port;
}

export const register: Workload = {
  summary: "register ephemeral instances over gRPC, each time with a changed weight",
  async prepare(shard) {
    const services = new Services(shard);
    const lanes = await registerLanes(shard, services, shard.share(shard.settings.instances));
    return { lanes, verify: services.verify };
  },
};

export const laneRegister: Workload = {
  ...register,
  summary: "as register, on Muster's stream lane",
  defaults: { inFlight: 3200, instances: 3200 },
  streamLane: true,
};

export const capacity: Workload = {
  summary: "fill the registry with --instances, then register on top of them",
  defaults: { instances: 100_000, timeout: 60 },
  async prepare(shard) {
    const services = new Services(shard);
    const { batch, instances } = shard.settings;
    const count = shard.share(instances);
    const serviceCount = Math.ceil(count / MEAN_STANDING_SERVICE_SIZE);
    const slots = placeSlots(
      shard,
      await shard.connect("naming"),
      Math.ceil(count / batch),
      serviceCount,
      "standing",
    );
    await shard.each(slots.entries(), ([index, slot]) =>
      services.register(
        slot,
        times(Math.min(batch, count - index * batch), () => shard.data.instance()),
      ),
    );
    const lanes = await registerLanes(
      shard,
      services,
      shard.connectionCount * CHANGING_INSTANCES_PER_CONNECTION,
    );
    return { lanes, verify: services.verify };
  },
};

export const query: Workload = {
  summary: "query services of --instances ÷ --services instances each over gRPC",
  defaults: { services: 100, instances: 1000 },
  async prepare(shard) {
    const connections = await shard.connect("naming");
    const { services, names, size } = await populateServices(shard, connections);
    const requests = names.map((name) =>
      encodeMessage("ServiceQueryRequest", services.queryBody(name), shard.headers),
    );
    const lanes = readLanes(shard.laneCount, connections, requests, async (connection, request) =>
      requireBytes(await call(connection, request), size * LEAST_INSTANCE_BYTES),
    );
    return { lanes, verify: services.verify };
  },
};

export const registerPersistent: Workload = {
  summary: "register persistent instances over gRPC: a durable write",
  defaults: { connections: 16, inFlight: 256, services: 50 },
  async prepare(shard) {
    const services = new Services(shard);
    const connections = await shard.connect("naming");
    const names = shard.data.names("service", shard.share(shard.settings.services));
    const ports = await Promise.all(times(shard.laneCount, () => listenForProbes(shard)));
    const registrations = ports.map((port, index) => {
      const slot = {
        client: cycle(connections, index),
        service: cycle(names, shard.data.skewedBelow(names.length)),
      };
      const instance = { ...shard.data.instance(), ip: "127.0.0.1", port, ephemeral: false };
      return { ...slot, instance, write: services.registration(slot, instance).write };
    });
    shard.defer(() =>
      inParallel(registrations, ({ client, service, instance }) =>
        client.request("PersistentInstanceRequest", {
          ...services.key(service),
          type: "deregisterInstance",
          instance,
        }),
      ),
    );
    const lanes = registrations.map(({ write }) => write);
    await shard.each(lanes, (write) => write());
    return { lanes, verify: services.verify };
  },
};
