import { Chores } from "../base/chores.js";
import type { Clock } from "../base/clock.js";
import { ServerError } from "../base/errors.js";
import { HybridClock } from "../base/hybrid-clock.js";
import type { ClientChange, Owner, RemovalReason } from "../model/client.js";
import { changeOf, Holding, type Holdings, type Publication, type Service } from "../model/holding.js";
import type { Host, Instance } from "../model/instance.js";
import { groupedName, type Selection, type ServiceKey } from "../model/service.js";
import { Catalog } from "./catalog.js";
import { Connections } from "./connections.js";
import { footprintOf } from "./footprint.js";
import { Heartbeats } from "./heartbeats.js";
import { hostsAt, hostsOf, type SelectedHosts, select } from "./hosts.js";
import { NamingMachine } from "./machine.js";
import { type Effect, Registry, sameInstances } from "./registry.js";
import { type Endpoint, endpointOf, isAt, isBuried, near, publishersOf } from "./rivals.js";

export interface NamingListener {
  /** A publication has changed, be it this node's, a copy or a tombstone. */
  published(effect: Effect): void;
  hostsChanged(service: ServiceKey): void;
  /** A service has come into the catalog, or left it. */
  listed(service: ServiceKey, exists: boolean): void;
  /** A later client has spoken for an address of this connection, which may therefore be dead. */
  doubted(connectionId: string): void;
}

const NONE: readonly never[] = [];
/** A provider that changes node is held twice for a while, and must not be turned away for that. */
const RETURNING_SHARE = 1.25;

/** The registry's rules: which of several claims to an address stands, and when a service exists. */
export class Naming implements Holdings {
  readonly own: Holding;
  readonly registry: Registry;
  readonly catalog = new Catalog();
  readonly machine: NamingMachine;
  readonly connections: Connections;
  readonly heartbeats: Heartbeats;
  readonly time: HybridClock;
  readonly chores: Chores;
  maxFootprintBytes = Number.POSITIVE_INFINITY;
  /** In the order in which they became empty. */
  private readonly emptySinceMs = new Map<ServiceKey, number>();

  constructor(
    private readonly clock: Clock,
    epoch: string,
    readonly graceMs: number,
    private readonly listener: NamingListener,
  ) {
    this.own = new Holding({ node: "", epoch });
    this.registry = new Registry(this.own);
    this.time = new HybridClock(clock);
    this.chores = new Chores(clock);
    this.connections = new Connections(this);
    this.heartbeats = new Heartbeats(this);
    this.machine = new NamingMachine({
      instanceChanged: (service, endpoint, instance): void =>
        this.publishPersistent(`${endpoint}#false`, service, instance ? [instance] : NONE),
      serviceChanged: (key): void => {
        if (this.registry.services.has(key) || this.machine.services.get(key)?.isConfigured) {
          this.changed(this.registry.revise(key));
        }
      },
      serviceDeleted: (key): void => this.dropIfEmpty(key),
    });
  }

  get copies(): ReadonlyMap<string, Holding> {
    return this.registry.copies;
  }

  /** A service is wholly of one kind. Throws if it now holds instances of the other. */
  checkKind(key: ServiceKey, kind: "ephemeral" | "persistent"): void {
    const persistent = Boolean(this.machine.services.get(key)?.instances.size);
    if (
      kind === "ephemeral" ? persistent : !persistent && this.registry.services.get(key)?.publications.size
    ) {
      const held = persistent ? "persistent" : "ephemeral";
      throw new ServerError(
        "conflict",
        `service ${groupedName(key)} holds ${held} instances, so it cannot take a new ${kind} one`,
      );
    }
  }

  /** Every node holds every instance, so a registry that outgrew the heap would stop them all. */
  checkRoom(key: ServiceKey, instances: readonly Instance[]): void {
    const fullness = (this.registry.footprintBytes + footprintOf(instances)) / this.maxFootprintBytes;
    if (fullness <= 1) return;
    const service = this.registry.services.get(key);
    if (fullness <= RETURNING_SHARE && instances.every((one) => publishersOf(service, one).length > 0))
      return;
    throw new ServerError(
      "overloaded",
      "the registry is full: remove instances, or raise --memory-mb or --max-registry-bytes",
    );
  }

  hosts(key: ServiceKey): Host[] {
    const { services, graves } = this.registry;
    return hostsOf(services.get(key), this.machine.services.get(key), graves.get(key));
  }

  hostsAt(key: ServiceKey, endpoint: Endpoint): Host[] {
    const { services, graves } = this.registry;
    return hostsAt(services.get(key), this.machine.services.get(key), graves.get(key), endpoint);
  }

  select(key: ServiceKey, selection: Selection): SelectedHosts {
    return select(this.hosts(key), selection, this.machine.services.get(key)?.settings?.protectThreshold);
  }

  dropServicesEmptyFor(durationMs: number): void {
    this.chores.start(this.emptySince(this.clock.monotonicMs() - durationMs), (key) => this.dropIfEmpty(key));
  }

  /**
   * Takes a provider's word as this node's own. Unless it is told when that was said, it is dated
   * after every word on those addresses that is known here, whatever the clocks say.
   */
  publish(
    { clientId, kind, state, isSlow }: Pick<ClientChange, "clientId" | "kind" | "state" | "isSlow">,
    service: ServiceKey,
    instances: readonly Instance[],
    atMs: number = this.laterThanRivals(service, instances),
  ): void {
    const reason = instances.length === 0 ? "deregistered" : "replaced";
    const sequence = ++this.own.sequence;
    this.apply(this.own, { clientId, kind, state, isSlow, service, instances, sequence, atMs, reason });
  }

  /** Changes a publication of this node's, or trims the copy of an owner that has vanished. */
  amend(publication: Publication, instances: readonly Instance[], reason: RemovalReason): void {
    const { holding } = publication.client;
    // No owner gives out a negative sequence, so one that returns finds a trimmed copy and mends it.
    const sequence = holding === this.own ? ++holding.sequence : -Math.abs(publication.sequence) - 1;
    this.apply(holding, { ...changeOf(publication), instances, sequence, reason });
  }

  apply(holding: Holding, change: ClientChange): void {
    const effect = this.registry.apply(holding, change);
    if (!effect) return;
    const { publication, before } = effect;
    if (holding === this.own && change.instances.length === 0) this.heartbeats.ended(publication);
    if (change.kind !== "tombstone") this.changed(publication.service);
    this.listener.published(effect);
    if (change.kind === "tombstone") {
      this.bury(change.service, [...before, ...change.instances]);
    } else if (change.kind !== "persistent" && change.state === "live" && !holding.vanished) {
      this.supersede(publication, change.instances, change.atMs, "registered");
      // A node also lets go of beats that go to another, whose copy must then stand. A repair hides which it was.
      const mayHaveMoved =
        change.kind === "heartbeat" && (change.reason === "superseded" || change.reason === "repaired");
      if (!mayHaveMoved) this.supersede(publication, before, effect.beforeAtMs, "withdrawn");
    }
  }

  copyOf(owner: Owner): Holding {
    const copy = this.copies.get(owner.epoch) ?? new Holding(owner);
    this.registry.copies.set(owner.epoch, copy);
    return copy;
  }

  setVanished(copy: Holding, vanished: boolean): void {
    if (copy.vanished === vanished) return;
    copy.vanished = vanished;
    // Only where an address is claimed twice does the state of a client show in a list.
    this.chores.add(copy.publications(), (publication) => {
      const { client, service, instances } = publication;
      const rivals = near(service, instances, publication);
      if (client.kind === "tombstone" || (rivals.length === 0 && !this.registry.graves.has(service.key)))
        return;
      this.changed(this.registry.revise(service.key));
      const held = copy.vanished && rivals.find((rival) => rival.client.holding === this.own);
      if (held) this.heartbeats.standIn(held, publication);
      for (const rival of rivals) {
        if (copy.vanished && rival.client.state === "live" && rival.client.kind !== "persistent")
          this.supersede(rival, rival.instances, rival.atMs, "registered");
      }
      // Hiding is not enough: a slow client's grace can outlast the tombstone, or the tombstone's owner.
      if (copy.vanished) this.dropBuried(publication);
    });
  }

  trim(copy: Holding): void {
    this.chores.add(copy.publications(), (publication) => {
      if (copy.vanished && !publication.client.isSlow) this.amend(publication, NONE, "grace-ended");
    });
  }

  evict(copy: Holding): void {
    this.registry.copies.delete(copy.owner.epoch);
    this.chores.add(copy.publications(), (publication) => this.amend(publication, NONE, "grace-ended"));
  }

  rescue(copy: Holding): void {
    this.heartbeats.rescue(copy);
  }

  isReplaced({ client, service, instances }: Publication): boolean {
    if (instances.length > 0) return false;
    const holding = client.holding === this.own ? this.own : this.copies.get(client.holding.owner.epoch);
    return this.registry.find(holding, client.id, service.key) !== undefined;
  }

  private laterThanRivals(key: ServiceKey, instances: readonly Instance[]): number {
    const { services, graves } = this.registry;
    let atMs = this.time.nowMs();
    for (const rival of near(services.get(key), instances)) atMs = Math.max(atMs, rival.atMs + 1);
    for (const tombstone of near(graves.get(key), instances)) atMs = Math.max(atMs, tombstone.atMs + 1);
    return atMs;
  }

  /**
   * A live client's word ends the grace of earlier copies of its addresses. This node's own copy is
   * merely outranked by a registration: its removal could reach a third node first, and leave a gap.
   */
  private supersede(
    speaker: Publication,
    named: readonly Instance[],
    atMs: number,
    word: "registered" | "withdrawn",
  ): void {
    const rivals = near(speaker.service, named, speaker);
    if (rivals.length === 0) return;
    const endpoints = new Set(named.map(endpointOf));
    if (word === "withdrawn") for (const kept of speaker.instances) endpoints.delete(endpointOf(kept));
    const isNamed = (instance: Instance): boolean => endpoints.has(endpointOf(instance));
    for (const rival of rivals) {
      const { id, kind, state, holding } = rival.client;
      if (rival.atMs > atMs) continue;
      // Either side may be a large batch, so the shorter is the one that is walked.
      const overlaps =
        named.length < rival.instances.length
          ? named.some((one) => isNamed(one) && isAt(rival, one))
          : rival.instances.some(isNamed);
      if (!overlaps) continue;
      if (holding.vanished || (holding === this.own && state === "grace" && word === "withdrawn"))
        this.drop(rival, isNamed, "superseded");
      else if (holding === this.own && kind === "connection" && state === "live") this.listener.doubted(id);
    }
  }

  /** A tombstone has come or gone. What it hides is removed, if this node may, and else by its owner. */
  private bury(key: ServiceKey, named: readonly Instance[]): void {
    const rivals = near(this.registry.services.get(key), named);
    if (rivals.length > 0) this.changed(this.registry.revise(key));
    for (const rival of rivals) {
      const { holding } = rival.client;
      if (holding === this.own || holding.vanished) this.dropBuried(rival);
    }
  }

  private dropBuried(publication: Publication): void {
    const graves = this.registry.graves.get(publication.service.key);
    this.drop(publication, (instance) => isBuried(publication, instance, graves), "deregistered");
  }

  private drop(publication: Publication, goes: (instance: Instance) => boolean, reason: RemovalReason): void {
    const kept = publication.instances.filter((instance) => !goes(instance));
    if (kept.length < publication.instances.length) this.amend(publication, kept, reason);
  }

  private publishPersistent(clientId: string, service: ServiceKey, instances: readonly Instance[]): void {
    const { persistent } = this.registry;
    if (sameInstances(this.registry.find(persistent, clientId, service)?.instances ?? NONE, instances))
      return;
    this.apply(persistent, {
      clientId,
      kind: "persistent",
      state: "live",
      isSlow: false,
      service,
      instances,
      sequence: ++persistent.sequence,
      atMs: this.time.nowMs(),
      reason: instances.length === 0 ? "deregistered" : "replaced",
    });
  }

  private *emptySince(latestMs: number): Generator<ServiceKey> {
    for (const [key, sinceMs] of this.emptySinceMs) {
      if (sinceMs > latestMs) return;
      yield key;
    }
  }

  private dropIfEmpty(key: ServiceKey): void {
    if (!this.emptySinceMs.delete(key)) return;
    this.registry.services.delete(key);
    this.catalog.delete(key);
    this.listener.listed(key, false);
  }

  private changed(service: Service): void {
    const { key } = service;
    this.listener.hostsChanged(key);
    if (!service.listed) {
      service.listed = true;
      this.catalog.add(key);
      this.listener.listed(key, true);
    }
    if (service.publications.size > 0 || this.machine.services.get(key)?.isConfigured)
      this.emptySinceMs.delete(key);
    else if (!this.emptySinceMs.has(key)) this.emptySinceMs.set(key, this.clock.monotonicMs());
  }
}
