import { LRUCache } from "lru-cache";
import { every } from "../base/clock.js";
import { DelayTasks } from "../base/delay-tasks.js";
import { WatchedTally } from "../distro/watched.js";
import { LOSSES, type RemovalReason } from "../model/client.js";
import { type Publication, TICK_MS } from "../model/holding.js";
import { readInstances } from "../model/instance.js";
import { ALL_HOSTS, type HostList, type Selection, type ServiceKey, selectionKey } from "../model/service.js";
import { traceEffect } from "../naming/effect-trace.js";
import type { NamingMachine } from "../naming/machine.js";
import { Naming } from "../naming/naming.js";
import { OverrideExpiry } from "../naming/override-expiry.js";
import { ChangeStamps } from "../runtime/change-stamps.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import type { Handlers } from "../runtime/mailbox.js";
import {
  NAMING,
  NAMING_VIEWS,
  type NamingProtocol,
  subscriptionsAddress,
} from "../runtime/protocols/naming.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { encodeHosts } from "../wire/hosts.js";
import { BeatRouter } from "./distro-beats.js";
import type { Peers } from "./distro-peers.js";
import { Pace } from "./naming-pace.js";
import { viewHandlers } from "./naming-views.js";

export interface NamingSettings {
  pushDelayMs: number;
  maxPushDelayMs: number;
  emptyServiceMs: number;
  graceMs: number;
  overrideExpiryMs: number;
  acceptors: number;
  maxInstancesPerConnection?: number;
}

export interface NamingWiring {
  /** Random, and new at each start. */
  epoch: string;
  stamps: ChangeStamps;
  peers: Peers;
  consensus: Pick<ConsensusClient, "view" | "submit">;
}

type CatalogListener = (service: ServiceKey, exists: boolean) => void;

const OVERRIDE_SCANS_PER_EXPIRY = 12;
const ENCODED_BYTES = 32 * 1024 * 1024;
const ENCODED_OVERHEAD_BYTES = 500;
/** Under churn a small list is pushed every few windows; a large one, which costs more, less often. */
const SMALL_LIST_WINDOWS = 4;
/** A list this short goes out with the news of its change, as asking for it would cost two more wake-ups. */
const SENT_ALONG_INSTANCES = 16;
const WINDOW_MS_PER_PUBLICATION = 0.25;

/** Owns the registry, and tells each acceptor when a service that it watches has changed. */
export class NamingActor {
  readonly core: Naming;
  readonly machine: NamingMachine;
  readonly beats: BeatRouter;
  readonly pace: Pace;
  /** The services that have subscribers here. */
  readonly watched = new WatchedTally();
  /** Of the instances that this node lists, whichever node owned them. The alarming ones count from 0. */
  readonly removals: Partial<Record<RemovalReason, number>> = Object.fromEntries(
    LOSSES.map((loss) => [loss, 0]),
  );
  private readonly publicationListeners: ((publication: Publication) => void)[] = [];
  private readonly tickListeners: ((expires: boolean) => void)[] = [];
  private readonly doubted = new Set<string>();
  private readonly overrides: OverrideExpiry;
  private unscannedMs = 0;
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
    private readonly wiring: NamingWiring,
  ) {
    const { epoch, stamps, peers } = wiring;
    const { clock, office, trace } = world;
    this.pushes = new DelayTasks(
      clock,
      { minWindowMs: settings.pushDelayMs, maxWindowMs: (key): number => this.widestWindowMs(key) },
      (key) => {
        for (const acceptor of this.watchers.get(key) ?? []) this.notify(acceptor, key);
      },
    );
    this.core = new Naming(clock, epoch, settings.graceMs, {
      published: (effect): void => {
        const { client, instances, reason } = effect.publication;
        const { kind } = client;
        const removed = kind === "tombstone" ? 0 : effect.before.length - instances.length;
        if (removed > 0) this.removals[reason] = (this.removals[reason] ?? 0) + removed;
        if (kind !== "tombstone" && trace.enabled)
          traceEffect(trace, effect, this.core.own, this.beats.caller);
        if (kind !== "persistent")
          for (const listener of this.publicationListeners) listener(effect.publication);
      },
      doubted: (clientId): void => {
        if (this.doubted.size === 0) clock.defer(() => this.probe());
        this.doubted.add(clientId);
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
    this.beats = new BeatRouter(clock, this.core.heartbeats, peers);
    this.pace = new Pace(world, settings.acceptors, this.core.time);
    this.overrides = new OverrideExpiry(this.core, settings.overrideExpiryMs);
    every(clock, TICK_MS, () => this.tick());
    office.host(NAMING, this.handlers());
    office.host(NAMING_VIEWS, viewHandlers(this.core));
  }

  onCatalogChange(listener: CatalogListener): void {
    this.catalogListeners.push(listener);
  }

  /** Hears of each change to an ephemeral client or a tombstone, whichever node owns it. */
  onPublished(listener: (publication: Publication) => void): void {
    this.publicationListeners.push(listener);
  }

  /** Called every `TICK_MS`, with whether that time counts towards expiry. */
  onTick(listener: (expires: boolean) => void): void {
    this.tickListeners.push(listener);
  }

  private tick(): void {
    const expires = this.pace.tick();
    if (expires) {
      this.core.connections.tick();
      this.core.heartbeats.tick();
      this.core.dropServicesEmptyFor(this.settings.emptyServiceMs);
      this.expireOverrides();
    }
    for (const listener of this.tickListeners) listener(expires);
  }

  private expireOverrides(): void {
    const { consensus, peers } = this.wiring;
    this.unscannedMs += TICK_MS;
    const leads = consensus.view?.role === "leader";
    if (!leads) this.overrides.forget();
    if (!leads || this.unscannedMs < this.settings.overrideExpiryMs / OVERRIDE_SCANS_PER_EXPIRY) return;
    const seesAll = peers.view.members.every(({ reachable, phase }) => reachable && phase !== "loading");
    const overrides = this.overrides.scan(this.unscannedMs, seesAll);
    this.unscannedMs = 0;
    // Whatever fails to commit is found again by the next scan.
    if (overrides.length > 0) consensus.submit("naming", { type: "expire-overrides", overrides }, () => {});
  }

  private probe(): void {
    this.pace.probe([...this.doubted]);
    this.doubted.clear();
  }

  private handlers(): Handlers<NamingProtocol> {
    const { core } = this;
    return {
      publish: ([clientId, service, flat, isSlow], reply) =>
        reply.ok(
          core.connections.publish(
            clientId,
            service,
            readInstances(flat),
            isSlow,
            this.settings.maxInstancesPerConnection,
          ),
        ),
      deregister: ({ clientId, service, named }, reply) =>
        reply.ok(core.connections.deregister(clientId, service, named)),
      // Removal for silence is expiry too. In grace, the instances wait for the pause to end.
      disconnect: ({ clientId, reason }) =>
        core.connections.closed(clientId, reason === "silent" && this.pace.paused ? "moved" : reason),
      registerHeartbeat: ({ service, instance, caller }, reply) =>
        this.beats.route(["register", service, instance, caller], reply),
      deregisterHeartbeat: ({ service, ip, port, caller }, reply) =>
        this.beats.route(["deregister", service, { ip, port }, caller], reply),
      beat: ({ service, ip, port, caller }, reply) =>
        this.beats.route(["beat", service, { ip, port }, caller], reply),
      admitPersistent: ({ service, instance }, reply) => {
        core.checkKind(service, "persistent");
        reply.ok(core.checkRoom(service, [instance]));
      },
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
          if (acceptors.size === 0) this.watched.note(service, true);
          this.watchers.set(service, acceptors.add(acceptor));
          // The acceptor may have answered its subscriber from a copy, and missed a change since.
          this.notify(acceptor, service);
        } else if (acceptors.delete(acceptor) && acceptors.size === 0) {
          this.watchers.delete(service);
          this.watched.note(service, false);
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
    const subscriptions = this.world.office.mailbox(subscriptionsAddress(acceptor));
    const { registry } = this.core;
    const service = registry.services.get(key);
    if (service && registry.sizeOf(key) <= SENT_ALONG_INSTANCES) {
      const stamp = this.wiring.stamps.read(ChangeStamps.slotOf(key));
      subscriptions.tell("changed", [key, this.hostList(key, ALL_HOSTS, service.revision), stamp]);
    } else {
      subscriptions.tell("changed", [key]);
    }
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
