import type { ClientChange, ClientKind } from "../model/client.js";
import { type Client as AnyClient, Holding, type Publication, type Service } from "../model/holding.js";
import { type Instance, sameInstance } from "../model/instance.js";
import type { ServiceKey } from "../model/service.js";
import { footprintOf, SERVICE_BYTES } from "./footprint.js";
import { index, sameEndpoints, unindex } from "./rivals.js";

/** A client that is not a tombstone. */
export type Client = AnyClient & { kind: ClientKind };

interface ListedService extends Service {
  readonly publications: Set<Publication & { client: Client }>;
}

/** What a change did to one client's instances in one service. */
export interface Effect {
  publication: Publication;
  before: readonly Instance[];
  beforeAtMs: number;
}

const NONE: readonly never[] = [];

export function sameInstances(a: readonly Instance[], b: readonly Instance[]): boolean {
  return a.length === b.length && a.every((one, at) => sameInstance(one, b[at] as Instance));
}

/** Every owner's clients together. An id that two owners have, while heartbeats move, is found once. */
class Clients {
  constructor(private readonly holdings: () => Holding[]) {}

  get(id: string): Client | undefined {
    const found = this.holdings().flatMap((holding) => holding.client(id) ?? []);
    const client = found.find(({ state }) => state === "live") ?? found[0];
    return client?.kind === "tombstone" ? undefined : (client as Client | undefined);
  }

  /** An id is in the same bucket whichever owner has it. */
  inBucket(bucket: number): Iterable<Client> {
    const byId = new Map<string, Client>();
    for (const holding of this.holdings()) {
      for (const client of holding.clientsIn(bucket))
        if (client.kind !== "tombstone") byId.set(client.id, client as Client);
    }
    return byId.values();
  }
}

/** Every client that this node knows and what it publishes, indexed by owner, client and service. */
export class Registry {
  /** Persistent clients belong to no node: each derives them from the log. */
  readonly persistent = new Holding({ node: "", epoch: "" });
  readonly copies = new Map<string, Holding>();
  readonly clients = new Clients(() => [this.own, this.persistent, ...this.copies.values()]);
  readonly services = new Map<ServiceKey, ListedService>();
  /** Tombstones are kept apart, so that they keep no service in being. */
  readonly graves = new Map<ServiceKey, Service>();
  instanceCount = 0;
  private instanceBytes = 0;
  /** Shared by all services, so that one deleted and made again never repeats a revision. */
  private lastRevision = 0;

  constructor(readonly own: Holding) {}

  get footprintBytes(): number {
    return this.instanceBytes + (this.services.size + this.graves.size) * SERVICE_BYTES;
  }

  /** The one way in, for this node's changes and its peers' alike. */
  apply(holding: Holding, change: ClientChange): Effect | undefined {
    const { instances, sequence, atMs, reason } = change;
    const table = this.tableOf(change.kind);
    const known = holding.client(change.clientId);
    const existing = table.get(change.service);
    let publication = existing && known?.publications.get(existing);
    if (instances.length === 0 ? !publication : publication?.sequence === sequence) return undefined;

    const client = known ?? holding.addClient(change);
    const service = existing ?? addService(table, change.service);
    const keepsEndpoints = publication && sameEndpoints(publication.instances, instances);
    if (publication) {
      holding.count(publication, -1);
      if (!keepsEndpoints) unindex(publication);
    } else {
      publication = { client, service, instances: NONE, sequence, atMs, reason };
      client.publications.set(service, publication);
      service.publications.add(publication);
    }
    const effect = { publication, before: publication.instances, beforeAtMs: publication.atMs };
    client.instanceCount += instances.length - publication.instances.length;
    this.instanceBytes += footprintOf(instances) - footprintOf(publication.instances);
    publication.instances = instances;
    publication.sequence = sequence;
    publication.atMs = atMs;
    publication.reason = reason;
    if (instances.length > 0) {
      client.ownState = change.state;
      holding.count(publication, 1);
      if (!keepsEndpoints) index(publication);
    } else {
      client.publications.delete(service);
      service.publications.delete(publication);
      if (client.publications.size === 0) holding.deleteClient(client);
    }
    if (table === this.services) {
      this.instanceCount += instances.length - effect.before.length;
      service.revision = ++this.lastRevision;
    } else if (service.publications.size === 0) {
      table.delete(service.key);
    }
    return effect;
  }

  find(holding: Holding | undefined, clientId: string, key: ServiceKey): Publication | undefined {
    const client = holding?.client(clientId);
    const service = client && this.tableOf(client.kind).get(key);
    return service && client.publications.get(service);
  }

  /** About how many hosts a service has, without working them out. */
  sizeOf(key: ServiceKey): number {
    return this.services.get(key)?.byEndpoint.size ?? 0;
  }

  /** Gives a service a new revision for a change outside its publications, making it if need be. */
  revise(key: ServiceKey): Service {
    const service = this.services.get(key) ?? addService(this.services, key);
    service.revision = ++this.lastRevision;
    return service;
  }

  private tableOf(kind: ClientChange["kind"]): Map<ServiceKey, Service> {
    return kind === "tombstone" ? this.graves : this.services;
  }
}

function addService(table: Map<ServiceKey, Service>, key: ServiceKey): Service {
  const service: Service = {
    key,
    publications: new Set(),
    byEndpoint: new Map(),
    revision: 0,
    listed: false,
  };
  table.set(key, service);
  return service;
}
