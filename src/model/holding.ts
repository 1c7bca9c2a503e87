import { hashText, scramble } from "../base/hash.js";
import type { ClientChange, ClientState, Owner, RemovalReason } from "./client.js";
import type { Instance } from "./instance.js";
import type { ServiceKey } from "./service.js";

/* The registry's structure, which the rules of naming and its replication share. */

/** Expiry counts ticks and not time, so a stall of any length counts as one. */
export const TICK_MS = 500;

/** Peers must agree on this. */
export const BUCKETS = 1024;

export interface Service {
  readonly key: ServiceKey;
  readonly publications: Set<Publication>;
  /** By a hash of `ip:port`, so that a slot may also hold strangers. */
  readonly byEndpoint: Map<number, Publication | Set<Publication>>;
  revision: number;
  /** Whether it has been entered in the catalog. */
  listed: boolean;
}

/** All that one client has in one service. Once it has no instances it is over, and is never used again. */
export interface Publication {
  readonly client: Client;
  readonly service: Service;
  instances: readonly Instance[];
  sequence: number;
  atMs: number;
  /** Of its last change. */
  reason: RemovalReason;
}

export class Client {
  readonly publications = new Map<Service, Publication>();
  instanceCount = 0;

  constructor(
    readonly id: string,
    readonly kind: ClientChange["kind"],
    readonly isSlow: boolean,
    readonly holding: Holding,
    readonly bucket: number,
    /** What its owner says. */
    public ownState: ClientState,
  ) {}

  get state(): ClientState {
    return this.holding.vanished ? "grace" : this.ownState;
  }
}

const bucketOf = (clientId: string): number => scramble(hashText(clientId)) & (BUCKETS - 1);

/** The clients of one owner, as this node has them. */
export class Holding {
  /** The owner's sequence when it last spoke. */
  sequence = 0;
  /** Since any node that this one hears last heard from the owner. */
  silentMs = 0;
  /** The owner is out of reach, so all its clients are in grace. */
  vanished = false;
  /** A restored copy comes from the checkpoint. A partial one has yet to match its source's digest. */
  standing: "restored" | "partial" | "verified" = "partial";
  /** How many publications it has, and how many of those are of slow clients. */
  size = 0;
  slowSize = 0;
  /** Sums over the publications' sequences, kept up as they change: of each bucket, and of all. */
  readonly digests = new Int32Array(BUCKETS);
  digest = 0;
  private readonly buckets = new Array<Map<string, Client> | undefined>(BUCKETS);

  constructor(public owner: Owner) {}

  client(id: string): Client | undefined {
    return this.buckets[bucketOf(id)]?.get(id);
  }

  addClient({ clientId, kind, state, isSlow }: ClientChange): Client {
    const client = new Client(clientId, kind, isSlow, this, bucketOf(clientId), state);
    this.buckets[client.bucket] = (this.buckets[client.bucket] ?? new Map()).set(clientId, client);
    return client;
  }

  deleteClient({ id, bucket }: Client): void {
    this.buckets[bucket]?.delete(id);
  }

  /** Enters a publication in the digests, or takes it out. */
  count({ client, sequence }: Publication, sign: 1 | -1): void {
    const share = sign * scramble(scramble(sequence) + Math.floor(sequence / 2 ** 32) + 1);
    this.digests[client.bucket] = (this.digests[client.bucket] as number) + share;
    this.digest = (this.digest + share) | 0;
    this.size += sign;
    if (client.isSlow) this.slowSize += sign;
  }

  clientsIn(bucket: number): Iterable<Client> {
    return this.buckets[bucket]?.values() ?? [];
  }

  publicationsIn(bucket: number): Publication[] {
    const found: Publication[] = [];
    for (const client of this.clientsIn(bucket)) {
      for (const publication of client.publications.values()) found.push(publication);
    }
    return found;
  }

  /** May be read slowly: it leaves out what has ended by its turn. */
  *publications(): Generator<Publication> {
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      if (!this.buckets[bucket]) continue;
      for (const one of this.publicationsIn(bucket)) if (one.instances.length > 0) yield one;
    }
  }
}

/** The change that would make a publication as it is, to be spread and varied. */
export function changeOf({ client, service, instances, sequence, atMs, reason }: Publication): ClientChange {
  const { id: clientId, kind, ownState: state, isSlow } = client;
  return { clientId, kind, state, isSlow, service: service.key, instances, sequence, atMs, reason };
}

/** What replication needs of the registry. */
export interface Holdings {
  readonly own: Holding;
  /** Of other owners, this node's earlier runs included, by epoch. */
  readonly copies: ReadonlyMap<string, Holding>;
  /** Makes an empty copy if there is none. */
  copyOf(owner: Owner): Holding;
  apply(holding: Holding, change: ClientChange): void;
  setVanished(copy: Holding, vanished: boolean): void;
  /** Half of a copy's grace has gone, so what is taken over now reaches every node before the end. */
  rescue(copy: Holding): void;
  /** The grace has ended for all but a copy's slow clients. */
  trim(copy: Holding): void;
  evict(copy: Holding): void;
  /** Whether a publication has ended and another has taken its place, which its removal must not undo. */
  isReplaced(publication: Publication): boolean;
}
