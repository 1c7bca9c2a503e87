import { DEFAULT_GROUP } from "../../model/service.js";
import { publishConfigs, verifyConfigs } from "../configs.js";
import { HttpClient } from "../http-client.js";
import { RevisedRequest } from "../revised-request.js";
import { placeSlots, Services } from "../services.js";
import { requireBytes, type Shard } from "../shard.js";
import { inParallel } from "../waiting.js";
import { cycle, deal, type Lane, readLanes, times, type Workload } from "../workload.js";
import { LEAST_INSTANCE_BYTES, populateServices } from "./naming.js";

const INSTANCE_PATH = "/nacos/v1/ns/instance";
const BEAT_ACCEPTED = Buffer.from('"code":10200');
const FIXTURE_CONNECTIONS = 10;

interface Registered {
  client: HttpClient;
  identity: Record<string, string>;
  request: RevisedRequest;
}

/** HTTP/1.1 carries one request at a time, so these workloads have one lane for each client. */
function openClients(shard: Shard): HttpClient[] {
  return times(shard.connectionCount, (index) => {
    const client = new HttpClient(shard.addressOf(index), shard.timeoutMs, shard.settings.accessToken);
    shard.defer(() => client.close());
    return client;
  });
}

function serviceParameters(shard: Shard, service: string): Record<string, string> {
  return {
    namespaceId: shard.settings.namespace,
    groupName: DEFAULT_GROUP,
    serviceName: `${DEFAULT_GROUP}@@${service}`,
  };
}

/** Registers instances, then repeats an operation on each. */
function onInstances(summary: string, operationOf: (instance: Registered) => Lane): Workload {
  return {
    summary,
    async prepare(shard) {
      const services = new Services(shard);
      const clients = openClients(shard);
      const slotCount = Math.max(shard.share(shard.settings.instances), clients.length);
      const slots = placeSlots(shard, clients, slotCount, shard.share(shard.settings.services));
      const registered = slots.map(({ client, service }): Registered => {
        const instance = shard.data.instance();
        const { ip, port, clusterName, weight, metadata } = instance;
        const identity = { ...serviceParameters(shard, service), ip, port: String(port), clusterName };
        const template = client.encode("POST", INSTANCE_PATH, {
          ...identity,
          weight: String(weight),
          metadata: JSON.stringify(metadata),
        });
        const request = new RevisedRequest(template, "weight=", client.send);
        services.expect(service, instance, request);
        return { client, identity, request };
      });
      const forAll = (step: (instance: Registered) => Promise<unknown>): Promise<void> =>
        inParallel(clients.keys(), async (first) => {
          for (let index = first; index < slotCount; index += clients.length)
            await step(cycle(registered, index));
        });

      shard.defer(() =>
        forAll(({ client, identity }) => client.send(client.encode("DELETE", INSTANCE_PATH, identity))),
      );
      const registerAll = (): Promise<void> => forAll(({ request }) => request.write());
      await registerAll();
      const lanes = deal(registered.map(operationOf), clients.length);
      return { lanes, verify: services.verify, keepAlive: registerAll };
    },
  };
}

function getLanes(
  shard: Shard,
  path: string,
  reads: { parameters: Record<string, string>; bytes: number }[],
): Lane[] {
  const clients = openClients(shard);
  // Every node is sent the first one's Host header, which no server routes by.
  const requests = reads.map(({ parameters, bytes }) => ({
    request: cycle(clients, 0).encode("GET", path, parameters),
    bytes,
  }));
  return readLanes(clients.length, clients, requests, async (client, { request, bytes }) =>
    requireBytes(await client.send(request), bytes),
  );
}

export const httpRegister = onInstances(
  "register ephemeral instances over HTTP, each time with a changed weight",
  ({ request }) => request.write,
);

export const httpBeat = onInstances("send light heartbeats over HTTP", ({ client, identity }) => {
  const request = client.encode("PUT", `${INSTANCE_PATH}/beat`, identity);
  return async () => {
    const reply = await client.send(request);
    if (!reply.includes(BEAT_ACCEPTED)) throw new Error(`a beat was answered with ${reply}`);
  };
});

export const httpList: Workload = {
  summary: "list services of --instances ÷ --services instances each over HTTP",
  defaults: { services: 100, instances: 1000 },
  async prepare(shard) {
    // Instances held by a gRPC connection need no beats, which would be counted as part of the reads' cost.
    const { services, names, size } = await populateServices(
      shard,
      await shard.connect("naming", FIXTURE_CONNECTIONS),
    );
    const reads = names.map((name) => ({
      parameters: serviceParameters(shard, name),
      bytes: size * LEAST_INSTANCE_BYTES,
    }));
    return { lanes: getLanes(shard, `${INSTANCE_PATH}/list`, reads), verify: services.verify };
  },
};

export const httpConfigRead: Workload = {
  summary: "read configs over HTTP",
  async prepare(shard) {
    const connections = await shard.connect("config", FIXTURE_CONNECTIONS);
    const configs = await publishConfigs(shard, connections, shard.share(shard.settings.configs));
    const reads = configs.map(({ key, content }) => ({ parameters: key, bytes: content().length }));
    return {
      lanes: getLanes(shard, "/nacos/v1/cs/configs", reads),
      verify: () => verifyConfigs(shard, configs),
    };
  },
};
