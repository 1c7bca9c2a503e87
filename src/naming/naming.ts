import type { Clock } from "../base/clock.js";
import { ServerError } from "../base/errors.js";
import type { ClientChange, ClientIdentity, Owner, RemovalReason } from "../model/client.js";
import { beatTimings, type Host, type Instance } from "../model/instance.js";
import { groupedName, type Selection, type ServiceKey } from "../model/service.js";
import { Catalog } from "./catalog.js";
import { Heartbeats } from "./heartbeats.js";
import { hostsOf, type SelectedHosts, select } from "./hosts.js";
import { endpointOf, NamingMachine } from "./machine.js";
import { type Effect, Registry, type Service } from "./registry.js";

export interface NamingListener {
  /** A client's instances have changed. `hostsChanged` is called too. */
  published(effect: Effect): void;
  hostsChanged(service: ServiceKey): void;
  /** A service has come into the catalog, or left it. */
  listed(service: ServiceKey, exists: boolean): void;
}

/** Persistent clients belong to no node: each derives them from the log. */
const THE_LOG: Owner = { node: "", epoch: "" };

/** The registry's rules: what each kind of client may do, and when a service exists. */
export class Naming {
  readonly registry = new Registry();
  readonly catalog = new Catalog();
  readonly machine: NamingMachine;
  private readonly heartbeats = new Heartbeats();
  /** In the order in which they became empty. */
  private readonly emptySinceMs = new Map<ServiceKey, number>();
  private sequence = 0;

  constructor(
    private readonly clock: Pick<Clock, "wallMs" | "monotonicMs">,
    private readonly self: Owner,
    private readonly listener: NamingListener,
  ) {
    this.machine = new NamingMachine({
      instanceChanged: (service, endpoint, instance): void =>
        this.publish(
          { id: `${endpoint}#false`, kind: "persistent", owner: THE_LOG },
          service,
          instance ? [instance] : [],
        ),
      serviceChanged: (key): void => {
        if (this.registry.services.has(key) || this.machine.services.get(key)?.isConfigured) {
          this.changed(this.registry.revise(key));
        }
      },
      serviceDeleted: (key): void => this.dropIfEmpty(key),
    });
  }

  /** Replaces all that a connection has in a service. No instances deregisters. */
  publishConnection(id: string, service: ServiceKey, instances: readonly Instance[]): void {
    if (instances.length > 0) this.checkKind(service, "ephemeral");
    this.publish({ id, kind: "connection", owner: this.self }, service, instances);
  }

  disconnect(id: string, reason: RemovalReason): void {
    this.remove({ id, kind: "connection", owner: this.self }, reason);
  }

  registerHeartbeat(service: ServiceKey, instance: Instance): void {
    this.checkKind(service, "ephemeral");
    const client = this.heartbeatClient(endpointOf(instance));
    this.heartbeats.start(client.id, service, beatTimings(instance));
    this.publish(client, service, [instance]);
  }

  deregisterHeartbeat(service: ServiceKey, address: { ip: string; port: number }): void {
    const client = this.heartbeatClient(endpointOf(address));
    this.heartbeats.end(client.id, service);
    this.publish(client, service, []);
  }

  /** Returns the interval at which the instance should beat, or undefined if it is not registered. */
  beat(service: ServiceKey, address: { ip: string; port: number }): number | undefined {
    const client = this.heartbeatClient(endpointOf(address));
    const lease = this.heartbeats.beat(client.id, service);
    const [instance] = this.registry.instancesOf(client.id, service);
    if (lease && instance && !instance.healthy) {
      this.heartbeats.start(client.id, service, lease.timings);
      this.publish(client, service, [{ ...instance, healthy: true }]);
    }
    return lease?.timings.intervalMs;
  }

  /** To be called every `BEAT_TICK_MS`. */
  tickHeartbeats(): void {
    for (const { lease, verdict } of this.heartbeats.tick()) {
      const { clientId: id, service } = lease;
      const held = verdict === "expired" ? [] : this.registry.instancesOf(id, service);
      const instances = held.map((instance) => ({ ...instance, healthy: false }));
      this.publish({ id, kind: "heartbeat", owner: this.self }, service, instances, "silent");
    }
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

  hosts(key: ServiceKey): Host[] {
    return hostsOf(this.registry.services.get(key), this.machine.services.get(key));
  }

  select(key: ServiceKey, selection: Selection): SelectedHosts {
    return select(this.hosts(key), selection, this.machine.services.get(key)?.settings?.protectThreshold);
  }

  dropServicesEmptyFor(durationMs: number): void {
    for (const [key, sinceMs] of this.emptySinceMs) {
      if (this.clock.monotonicMs() - sinceMs < durationMs) return;
      this.dropIfEmpty(key);
    }
  }

  private dropIfEmpty(key: ServiceKey): void {
    if (!this.emptySinceMs.delete(key)) return;
    this.registry.services.delete(key);
    this.catalog.delete(key);
    this.listener.listed(key, false);
  }

  private heartbeatClient(endpoint: string): ClientIdentity {
    return { id: `${endpoint}#true`, kind: "heartbeat", owner: this.self };
  }

  private publish(
    client: ClientIdentity,
    service: ServiceKey,
    instances: readonly Instance[],
    reason: RemovalReason = instances.length === 0 ? "deregistered" : "replaced",
  ): void {
    if (this.registry.holds(client.id, service, instances)) return;
    const atMs = this.clock.wallMs();
    this.apply({ type: "publish", client, sequence: ++this.sequence, service, instances, atMs, reason });
    // Only a connection has an end of its own. The other kinds last as long as their instances.
    if (client.kind !== "connection" && this.registry.clients.get(client.id)?.publications.size === 0) {
      this.remove(client, reason);
    }
  }

  private remove(client: ClientIdentity, reason: RemovalReason): void {
    this.apply({ type: "remove", client, sequence: ++this.sequence, reason });
  }

  private apply(change: ClientChange): void {
    for (const effect of this.registry.apply(change)) {
      this.changed(effect.service);
      this.listener.published(effect);
    }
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
