import type { Connection } from "../client/connection.js";
import { encodeBody } from "../client/messages.js";
import { DEFAULT_GROUP } from "../model/service.js";
import type { Instance } from "./data.js";
import { markOf, RevisedRequest } from "./revised-request.js";
import { call, type Shard } from "./shard.js";
import { cycle, times } from "./workload.js";

export interface ServiceInfo {
  name: string;
  hosts: Instance[];
}

/** A place that one client holds in one service. */
export interface Slot<Client> {
  client: Client;
  service: string;
}

type Revised = Pick<RevisedRequest, "acknowledged">;

const UNREVISED: Revised = { acknowledged: 0 };

export function endpointOf({ ip, port }: Instance): string {
  return `${ip}:${port}`;
}

/**
 * Places slots in services of skewed size. A server keeps one slot per connection and service, so no
 * client gets a service twice; there are more services than asked for if that needs them.
 */
export function placeSlots<Client>(
  shard: Shard,
  clients: Client[],
  slotCount: number,
  serviceCount: number,
  kind = "service",
): Slot<Client>[] {
  const names = shard.data.names(kind, Math.max(serviceCount, 2 * Math.ceil(slotCount / clients.length) - 1));
  const held = clients.map(() => new Set<number>());
  return times(slotCount, (index) => {
    const taken = cycle(held, index);
    let choice = shard.data.skewedBelow(names.length);
    while (taken.has(choice)) choice = shard.data.below(names.length);
    taken.add(choice);
    return { client: cycle(clients, index), service: cycle(names, choice) };
  });
}

/** Registers instances, and remembers what every node should list as a result. */
export class Services {
  readonly #expected = new Map<string, Map<string, Revised>>();

  constructor(private readonly shard: Shard) {}

  key(service: string): { namespace: string; groupName: string; serviceName: string } {
    return { namespace: this.shard.settings.namespace, groupName: DEFAULT_GROUP, serviceName: service };
  }

  expect(service: string, instance: Instance, revised: Revised = UNREVISED): void {
    const instances = this.#expected.get(service) ?? new Map<string, Revised>();
    this.#expected.set(service, instances.set(endpointOf(instance), revised));
  }

  sizeOf(service: string): number {
    return this.#expected.get(service)?.size ?? 0;
  }

  /** A registration that changes the instance each time it is written. */
  registration({ client, service }: Slot<Connection>, instance: Instance): RevisedRequest {
    const type = instance.ephemeral ? "InstanceRequest" : "PersistentInstanceRequest";
    const body = encodeBody({ ...this.key(service), type: "registerInstance", instance });
    const { lane } = client;
    const request = lane
      ? new RevisedRequest(body, '"weight":', (bytes) => this.shard.callOnLane(lane, type, bytes))
      : new RevisedRequest(client.encode(type, body), '"weight":', (bytes) => call(client, bytes));
    this.expect(service, instance, request);
    return request;
  }

  /** Fills a slot with instances that will not change. */
  async register({ client, service }: Slot<Connection>, instances: Instance[]): Promise<void> {
    for (const instance of instances) this.expect(service, instance);
    const key = this.key(service);
    await (instances.length === 1
      ? client.request("InstanceRequest", { ...key, type: "registerInstance", instance: instances[0] })
      : client.request("BatchInstanceRequest", { ...key, type: "batchRegisterInstance", instances }));
  }

  /** Gives a service `size` instances, spread over the connections. */
  async populate(service: string, size: number, connections: Connection[]): Promise<void> {
    const clients = connections.slice(0, size);
    for (const [index, client] of clients.entries()) {
      const count = Math.ceil((size - index) / clients.length);
      await this.register(
        { client, service },
        times(count, () => this.shard.data.instance()),
      );
    }
  }

  async subscribe({ client, service }: Slot<Connection>): Promise<ServiceInfo> {
    const request = { ...this.key(service), subscribe: true, clusters: "" };
    return (await client.request<{ serviceInfo: ServiceInfo }>("SubscribeServiceRequest", request))
      .serviceInfo;
  }

  readonly verify = (): Promise<void> =>
    this.shard.onEveryNode("naming", [...this.#expected], async (connection, [service, expected]) => {
      const reply = await connection.request<{ serviceInfo: ServiceInfo }>(
        "ServiceQueryRequest",
        this.queryBody(service),
      );
      const { hosts } = reply.serviceInfo;
      const where = `${connection.address} lists ${service}`;
      if (hosts.length !== expected.size) {
        throw new Error(`${where} with ${hosts.length} instances, not ${expected.size}`);
      }
      const listed = new Map(hosts.map((host) => [endpointOf(host), host.weight]));
      for (const [endpoint, { acknowledged }] of expected) {
        if (listed.get(endpoint) === markOf(acknowledged)) continue;
        throw new Error(
          `${where} with ${endpoint} at weight ${listed.get(endpoint)}, not ${markOf(acknowledged)}`,
        );
      }
    });

  queryBody(service: string): object {
    return { ...this.key(service), cluster: "", healthyOnly: false, udpPort: 0 };
  }
}

export function onServicePush(connection: Connection, listener: (info: ServiceInfo) => void): void {
  connection.on("push", ({ type, body }) => {
    if (type === "NotifySubscriberRequest") listener(body.serviceInfo as ServiceInfo);
  });
}
