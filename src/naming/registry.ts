import type { ClientChange, ClientIdentity, ClientState, RemovalReason } from "../model/client.js";
import { type Instance, sameInstance } from "../model/instance.js";
import type { ServiceKey } from "../model/service.js";

export interface Client extends ClientIdentity {
  sequence: number;
  state: ClientState;
  readonly publications: Map<Service, Publication>;
}

/** All that one client has in one service: never empty. */
export interface Publication {
  readonly client: Client;
  instances: readonly Instance[];
  atMs: number;
}

export interface Service {
  readonly key: ServiceKey;
  readonly publications: Set<Publication>;
  revision: number;
  /** Whether it has been entered in the catalog. */
  listed: boolean;
}

/** What a change did to one client's instances in one service. */
export interface Effect {
  service: Service;
  client: Client;
  before: readonly Instance[];
  after: readonly Instance[];
  reason: RemovalReason;
}

const NONE: readonly never[] = [];

/** Every client that this node knows and what it publishes, indexed by client and by service. */
export class Registry {
  readonly clients = new Map<string, Client>();
  readonly services = new Map<ServiceKey, Service>();
  instanceCount = 0;
  /** Shared by all services, so that one deleted and made again never repeats a revision. */
  private lastRevision = 0;

  /** The one way in, for this node's changes and its peers' alike. */
  apply(change: ClientChange): readonly Effect[] {
    const known = this.clients.get(change.client.id);
    if (known && change.sequence <= known.sequence) return NONE;
    if (change.type === "remove") {
      if (!known) return NONE;
      this.clients.delete(known.id);
      return [...known.publications.keys()].map((service) =>
        this.put(known, service, NONE, 0, change.reason),
      );
    }

    const existing = this.services.get(change.service);
    const before = (existing && known?.publications.get(existing)?.instances) ?? NONE;
    if (known) known.sequence = change.sequence;
    if (before.length === 0 && change.instances.length === 0) return NONE;
    const client = known ?? this.addClient(change.client, change.sequence);
    const service = existing ?? this.addService(change.service);
    return [this.put(client, service, change.instances, change.atMs, change.reason)];
  }

  instancesOf(clientId: string, key: ServiceKey): readonly Instance[] {
    const service = this.services.get(key);
    return (service && this.clients.get(clientId)?.publications.get(service)?.instances) ?? NONE;
  }

  /** Whether publishing these would leave the client as it is. */
  holds(clientId: string, key: ServiceKey, instances: readonly Instance[]): boolean {
    const held = this.instancesOf(clientId, key);
    return (
      held.length === instances.length &&
      held.every((one, at) => sameInstance(one, instances[at] as Instance))
    );
  }

  /** Gives a service a new revision for a change outside its publications, making it if need be. */
  revise(key: ServiceKey): Service {
    const service = this.services.get(key) ?? this.addService(key);
    service.revision = ++this.lastRevision;
    return service;
  }

  private addClient({ id, kind, owner }: ClientIdentity, sequence: number): Client {
    const client: Client = { id, kind, owner, sequence, state: "live", publications: new Map() };
    this.clients.set(id, client);
    return client;
  }

  private addService(key: ServiceKey): Service {
    const service: Service = { key, publications: new Set(), revision: 0, listed: false };
    this.services.set(key, service);
    return service;
  }

  private put(
    client: Client,
    service: Service,
    after: readonly Instance[],
    atMs: number,
    reason: RemovalReason,
  ): Effect {
    const held = client.publications.get(service);
    const before = held?.instances ?? NONE;
    if (!held) {
      const publication: Publication = { client, instances: after, atMs };
      client.publications.set(service, publication);
      service.publications.add(publication);
    } else if (after.length > 0) {
      held.instances = after;
      held.atMs = atMs;
    } else {
      client.publications.delete(service);
      service.publications.delete(held);
    }
    this.instanceCount += after.length - before.length;
    service.revision = ++this.lastRevision;
    return { service, client, before, after, reason };
  }
}
