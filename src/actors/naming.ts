import { LRUCache } from "lru-cache";
import { every } from "../base/clock.js";
import { DelayTasks } from "../base/delay-tasks.js";
import type { ClientChange, ClientIdentity, Owner } from "../model/client.js";
import type { HostList, Selection, ServiceKey } from "../model/service.js";
import { Catalog } from "../naming/catalog.js";
import { traceOf } from "../naming/effect-trace.js";
import { hostsOf, select } from "../naming/hosts.js";
import { Registry } from "../naming/registry.js";
import type { ChangeStamps } from "../runtime/change-stamps.js";
import type { Handlers } from "../runtime/mailbox.js";
import { NAMING, type NamingProtocol, subscriptionsAddress } from "../runtime/protocols/naming.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { encodeHosts } from "../wire/hosts.js";

export interface NamingSettings {
  pushDelayMs: number;
  maxPushDelayMs: number;
  emptyServiceMs: number;
}

const ENCODED_BYTES = 32 * 1024 * 1024;
const ENCODED_OVERHEAD_BYTES = 500;
/** Under churn a small list is pushed every few windows; a large one, which costs more, less often. */
const SMALL_LIST_WINDOWS = 4;
const WINDOW_MS_PER_PUBLICATION = 0.25;

/** Owns the registry, and tells each acceptor when a service that it watches has changed. */
export class NamingActor {
  readonly registry = new Registry();
  private readonly catalog = new Catalog();
  private readonly watchers = new Map<ServiceKey, Set<number>>();
  private readonly pushes: DelayTasks<ServiceKey>;
  private readonly emptySinceMs = new Map<ServiceKey, number>();
  private readonly encoded = new LRUCache<string, HostList>({
    maxSize: ENCODED_BYTES,
    sizeCalculation: (list, key): number => list.hosts.length + key.length + ENCODED_OVERHEAD_BYTES,
  });
  private sequence = 0;

  constructor(
    private readonly world: Surroundings,
    private readonly settings: NamingSettings,
    private readonly self: Owner,
    private readonly stamps: ChangeStamps,
  ) {
    this.pushes = new DelayTasks(
      world.clock,
      { minWindowMs: settings.pushDelayMs, maxWindowMs: (key): number => this.widestWindowMs(key) },
      (key) => {
        for (const acceptor of this.watchers.get(key) ?? []) this.notify(acceptor, key);
      },
    );
    every(world.clock, Math.min(1000, settings.emptyServiceMs), () => this.dropEmptyServices());
    world.office.host(NAMING, this.handlers());
  }

  private handlers(): Handlers<NamingProtocol> {
    return {
      publish: ({ clientId, service, instances }, reply) => {
        if (!this.registry.holds(clientId, service, instances)) {
          this.apply({
            type: "publish",
            client: this.connection(clientId),
            sequence: ++this.sequence,
            service,
            instances,
            atMs: this.world.clock.wallMs(),
            reason: instances.length === 0 ? "deregistered" : "replaced",
          });
        }
        reply.ok();
      },
      disconnect: ({ clientId, reason }) =>
        this.apply({ type: "remove", client: this.connection(clientId), sequence: ++this.sequence, reason }),
      hosts: ({ service, selection, heldRevision }, reply) => {
        const revision = this.registry.services.get(service)?.revision ?? 0;
        reply.ok(revision === heldRevision ? undefined : this.hostList(service, selection, revision));
      },
      serviceNames: ({ namespace, group, offset, limit }, reply) =>
        reply.ok(this.catalog.page(namespace, group, offset, limit)),
      watch: ({ acceptor, service, watched }) => {
        const acceptors = this.watchers.get(service) ?? new Set();
        if (watched) {
          this.watchers.set(service, acceptors.add(acceptor));
          // The acceptor may have answered its subscriber from a copy, and missed a change since.
          this.notify(acceptor, service);
        } else if (acceptors.delete(acceptor) && acceptors.size === 0) {
          this.watchers.delete(service);
        }
      },
    };
  }

  private connection(id: string): ClientIdentity {
    return { id, kind: "connection", owner: this.self };
  }

  private apply(change: ClientChange): void {
    for (const effect of this.registry.apply(change)) {
      const { key, publications } = effect.service;
      this.stamps.bump(key);
      if (this.watchers.has(key)) this.pushes.schedule(key);
      if (publications.size === 0) this.emptySinceMs.set(key, this.world.clock.monotonicMs());
      else if (publications.size === 1 && effect.before.length === 0 && !this.emptySinceMs.delete(key)) {
        this.catalog.add(key);
      }
      if (this.world.trace.enabled) for (const facts of traceOf(effect)) this.world.trace.emit(facts);
    }
  }

  /** The map is in the order in which services became empty, so the first that is not due ends the sweep. */
  private dropEmptyServices(): void {
    for (const [key, sinceMs] of this.emptySinceMs) {
      if (this.world.clock.monotonicMs() - sinceMs < this.settings.emptyServiceMs) return;
      this.emptySinceMs.delete(key);
      this.registry.services.delete(key);
      this.catalog.delete(key);
    }
  }

  private widestWindowMs(key: ServiceKey): number {
    const publications = this.registry.services.get(key)?.publications.size ?? 0;
    const { pushDelayMs, maxPushDelayMs } = this.settings;
    return Math.min(
      maxPushDelayMs,
      pushDelayMs * SMALL_LIST_WINDOWS + publications * WINDOW_MS_PER_PUBLICATION,
    );
  }

  private notify(acceptor: number, key: ServiceKey): void {
    this.world.office.mailbox(subscriptionsAddress(acceptor)).tell("changed", key);
  }

  private hostList(key: ServiceKey, selection: Selection, revision: number): HostList {
    const cacheKey = `${key} ${selection.healthyOnly} ${selection.clusters}`;
    const cached = this.encoded.get(cacheKey);
    if (cached?.revision === revision) return cached;
    const service = this.registry.services.get(key);
    const { hosts, reachedProtection } = select(service ? hostsOf(service) : [], selection);
    const list = { revision, hosts: encodeHosts(key, hosts), reachedProtection };
    this.encoded.set(cacheKey, list);
    return list;
  }
}
