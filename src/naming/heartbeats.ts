import { SLOW_RETURN_MS } from "../model/client.js";
import type { Holding, Publication } from "../model/holding.js";
import { beatTimings, DEFAULT_BEAT_TIMINGS, DEFAULT_CLUSTER, type Instance } from "../model/instance.js";
import type { ServiceKey } from "../model/service.js";
import { type Lease, Leases } from "./leases.js";
import type { Naming } from "./naming.js";
import { type Endpoint, endpointOf, isBuried, publishersOf, sameEndpoint } from "./rivals.js";

/** All but the address of a tombstone's instance. */
const BLANK = {
  cluster: DEFAULT_CLUSTER,
  weight: 0,
  healthy: false,
  enabled: false,
  instanceId: "",
  metadataJson: "{}",
};

/** An owner that has missed a letter may be about to vanish, and its copies with it. */
const DOUBTED_AFTER_MS = 2000;

const clientIdOf = (endpoint: Endpoint): string => `${endpointOf(endpoint)}#true`;
const instanceOf = ({ instances }: Publication): Instance => instances[0] as Instance;

/**
 * This node's clients that last as long as they beat. Whichever node a beat is served on times that
 * instance from then on, starting from a copy if need be. A node that no longer gets the beats lets
 * its own copy go when it finds that another does.
 */
export class Heartbeats {
  /** Whether the hash gives an `ip:port` to this node. */
  isMine: (endpoint: Endpoint) => boolean = () => true;
  private readonly leases = new Leases();

  constructor(private readonly naming: Naming) {}

  register(service: ServiceKey, instance: Instance): void {
    this.naming.checkKind(service, "ephemeral");
    this.naming.checkRoom(service, [instance]);
    this.take(service, instance);
  }

  /** Returns the interval at which the instance should beat, or undefined if it is not registered. */
  beat(service: ServiceKey, endpoint: Endpoint): number | undefined {
    const { registry, own } = this.naming;
    const held = registry.find(own, clientIdOf(endpoint), service);
    let latest = held;
    for (const copy of this.copiesOf(service, endpoint, held))
      if (!latest || copy.atMs > latest.atMs) latest = copy;
    if (!latest) return undefined;
    if (latest === held && instanceOf(held).healthy) return this.leases.beat(held)?.timings.intervalMs;
    const instance = { ...instanceOf(latest), healthy: true };
    this.take(service, instance, latest.atMs);
    return beatTimings(instance).intervalMs;
  }

  /** Deregisters. The tombstone outlasts any copy that a node cut off from this one may still have. */
  entomb(service: ServiceKey, { ip, port }: Endpoint): void {
    const { naming } = this;
    const timeoutsMs = this.copiesOf(service, { ip, port }).map(
      (copy) => beatTimings(instanceOf(copy)).deleteAfterMs,
    );
    const lastsMs =
      Math.max(DEFAULT_BEAT_TIMINGS.deleteAfterMs, SLOW_RETURN_MS, ...timeoutsMs) + naming.graceMs;
    const clientId = `${endpointOf({ ip, port })}#gone`;
    naming.publish({ clientId, kind: "tombstone", state: "live", isSlow: false }, service, [
      { ip, port, ...BLANK },
    ]);
    const tombstone = naming.registry.find(naming.own, clientId, service) as Publication;
    this.leases.start(tombstone, { intervalMs: lastsMs, unhealthyAfterMs: lastsMs, deleteAfterMs: lastsMs });
  }

  /** Takes over this node's share from one that is leaving, without waiting for the next beats. */
  inherit(copy: Holding): void {
    this.naming.chores.add(copy.publications(), (publication) => this.adopt(publication));
  }

  /** Takes over those of a vanished node's instances that beat too seldom to show up within its grace. */
  rescue(copy: Holding): void {
    const seldomMs = Math.max(this.naming.graceMs, DEFAULT_BEAT_TIMINGS.unhealthyAfterMs);
    this.naming.chores.add(copy.publications(), (publication) => {
      const isBeating = publication.client.kind === "heartbeat";
      if (isBeating && beatTimings(instanceOf(publication)).unhealthyAfterMs > seldomMs)
        this.adopt(publication);
    });
  }

  /**
   * This node's timer says nothing while the beats go to another. If that one is lost, this one
   * goes on from its copy with a fresh timer. Returns whether it did.
   */
  standIn(held: Publication, lost: Publication): boolean {
    if (held.client.kind !== "heartbeat" || lost.client.kind !== "heartbeat" || held.instances.length === 0)
      return false;
    const instance = instanceOf(lost);
    if (lost.atMs < held.atMs || !instance.healthy || !sameEndpoint(instance, instanceOf(held))) return false;
    this.take(held.service.key, instance, lost.atMs);
    return true;
  }

  ended(publication: Publication): void {
    this.leases.end(publication);
  }

  tick(): void {
    this.naming.chores.start(this.leases.tick(), (lease) => this.review(lease));
  }

  private review(lease: Lease): void {
    const verdict = this.leases.judge(lease);
    const { publication } = lease;
    const [instance] = publication.instances;
    if (verdict === "healthy" || !instance) return;
    const heirs =
      publication.client.kind === "heartbeat"
        ? this.copiesOf(publication.service.key, instance, publication).filter(
            (copy) => copy.client.state === "live" && instanceOf(copy).healthy,
          )
        : [];
    const isSure = heirs.some(({ client }) => client.holding.silentMs < DOUBTED_AFTER_MS);
    if (!isSure && heirs.some((heir) => this.standIn(publication, heir))) return;
    if (heirs.length > 0) this.naming.amend(publication, [], "superseded");
    else if (verdict === "expired") this.naming.amend(publication, [], "silent");
    else if (instance.healthy) this.naming.amend(publication, [{ ...instance, healthy: false }], "silent");
  }

  private adopt(publication: Publication): void {
    const { client, service, atMs } = publication;
    const instance = instanceOf(publication);
    const held = this.naming.registry.find(this.naming.own, client.id, service.key);
    if (held) this.standIn(held, publication);
    if (client.kind !== "heartbeat" || !this.isMine(instance)) return;
    const copies = this.copiesOf(service.key, instance);
    const isTimed = copies.some((copy) => copy !== publication && copy.client.state === "live");
    if (copies.includes(publication) && !isTimed) this.take(service.key, instance, atMs);
  }

  /** A copy keeps its date when it is taken over, so that a tombstone for one hides all. */
  private take(service: ServiceKey, instance: Instance, atMs?: number): void {
    const { naming } = this;
    const clientId = clientIdOf(instance);
    naming.publish({ clientId, kind: "heartbeat", state: "live", isSlow: false }, service, [instance], atMs);
    this.leases.start(
      naming.registry.find(naming.own, clientId, service) as Publication,
      beatTimings(instance),
    );
  }

  private copiesOf(key: ServiceKey, endpoint: Endpoint, except?: Publication): Publication[] {
    const { services, graves } = this.naming.registry;
    return publishersOf(services.get(key), endpoint, except).filter(
      (copy) => copy.client.kind === "heartbeat" && !isBuried(copy, instanceOf(copy), graves.get(key)),
    );
  }
}
