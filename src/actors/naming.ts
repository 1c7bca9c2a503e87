import { LRUCache } from "lru-cache";
import { every } from "../base/clock.js";
import { DelayTasks } from "../base/delay-tasks.js";
import type { Owner } from "../model/client.js";
import { type HostList, type Selection, type ServiceKey, selectionKey } from "../model/service.js";
import { traceOf } from "../naming/effect-trace.js";
import { BEAT_TICK_MS } from "../naming/heartbeats.js";
import type { NamingMachine } from "../naming/machine.js";
import { Naming } from "../naming/naming.js";
import type { ChangeStamps } from "../runtime/change-stamps.js";
import type { Handlers } from "../runtime/mailbox.js";
import {
  NAMING,
  NAMING_VIEWS,
  type NamingProtocol,
  subscriptionsAddress,
} from "../runtime/protocols/naming.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { encodeHosts } from "../wire/hosts.js";
import { viewHandlers } from "./naming-views.js";

export interface NamingSettings {
  pushDelayMs: number;
  maxPushDelayMs: number;
  emptyServiceMs: number;
}

type CatalogListener = (service: ServiceKey, exists: boolean) => void;

const ENCODED_BYTES = 32 * 1024 * 1024;
const ENCODED_OVERHEAD_BYTES = 500;
/** Under churn a small list is pushed every few windows; a large one, which costs more, less often. */
const SMALL_LIST_WINDOWS = 4;
const WINDOW_MS_PER_PUBLICATION = 0.25;

/** Owns the registry, and tells each acceptor when a service that it watches has changed. */
export class NamingActor {
  readonly core: Naming;
  readonly machine: NamingMachine;
  private readonly watchers = new Map<ServiceKey, Set<number>>();
  private readonly catalogListeners: CatalogListener[] = [];
  private readonly pushes: DelayTasks<ServiceKey>;
  private readonly encoded = new LRUCache<string, HostList>({
    maxSize: ENCODED_BYTES,
    sizeCalculation: (list, key): number => list.hosts.length + key.length + ENCODED_OVERHEAD_BYTES,
  });

  constructor(
    private readonly world: Surroundings,
    private readonly settings: NamingSettings,
    self: Owner,
    stamps: ChangeStamps,
  ) {
    const { clock, office, trace } = world;
    this.pushes = new DelayTasks(
      clock,
      { minWindowMs: settings.pushDelayMs, maxWindowMs: (key): number => this.widestWindowMs(key) },
      (key) => {
        for (const acceptor of this.watchers.get(key) ?? []) this.notify(acceptor, key);
      },
    );
    this.core = new Naming(clock, self, {
      published(effect): void {
        if (trace.enabled) for (const facts of traceOf(effect)) trace.emit(facts);
      },
      hostsChanged: (key): void => {
        stamps.bump(key);
        if (this.watchers.has(key)) this.pushes.schedule(key);
      },
      listed: (key, exists): void => {
        for (const listener of this.catalogListeners) listener(key, exists);
      },
    });
    this.machine = this.core.machine;
    every(clock, BEAT_TICK_MS, () => {
      this.core.tickHeartbeats();
      this.core.dropServicesEmptyFor(settings.emptyServiceMs);
    });
    office.host(NAMING, this.handlers());
    office.host(NAMING_VIEWS, viewHandlers(this.core));
  }

  onCatalogChange(listener: CatalogListener): void {
    this.catalogListeners.push(listener);
  }

  private handlers(): Handlers<NamingProtocol> {
    const { core } = this;
    return {
      publish: ({ clientId, service, instances }, reply) =>
        reply.ok(core.publishConnection(clientId, service, instances)),
      disconnect: ({ clientId, reason }) => core.disconnect(clientId, reason),
      registerHeartbeat: ({ service, instance }, reply) =>
        reply.ok(core.registerHeartbeat(service, instance)),
      deregisterHeartbeat: (endpoint, reply) =>
        reply.ok(core.deregisterHeartbeat(endpoint.service, endpoint)),
      beat: (endpoint, reply) => reply.ok(core.beat(endpoint.service, endpoint)),
      admitPersistent: (service, reply) => reply.ok(core.checkKind(service, "persistent")),
      hosts: ({ service, selection, heldRevision }, reply) => {
        const revision = core.registry.services.get(service)?.revision ?? 0;
        reply.ok(revision === heldRevision ? undefined : this.hostList(service, selection, revision));
      },
      serviceNames: ({ namespace, group, offset, limit }, reply) => {
        const names = core.catalog.names(namespace, group);
        reply.ok({ count: names.length, names: names.slice(offset, offset + limit) });
      },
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

  private widestWindowMs(key: ServiceKey): number {
    const publications = this.core.registry.services.get(key)?.publications.size ?? 0;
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
    const cacheKey = selectionKey(key, selection);
    const cached = this.encoded.get(cacheKey);
    if (cached?.revision === revision) return cached;
    const { hosts, reachedProtection } = this.core.select(key, selection);
    const list = { revision, hosts: encodeHosts(key, hosts), reachedProtection };
    this.encoded.set(cacheKey, list);
    return list;
  }
}
