import { ServerError } from "../base/errors.js";
import { type RemovalReason, SLOW_RETURN_MS } from "../model/client.js";
import { TICK_MS } from "../model/holding.js";
import type { Instance } from "../model/instance.js";
import type { ServiceKey } from "../model/service.js";
import { ticksIn } from "./leases.js";
import type { Naming } from "./naming.js";
import { sameInstances } from "./registry.js";
import { type Endpoint, publishersOf } from "./rivals.js";

/** This node's clients that last as long as a connection, or a little longer if we broke it. */
export class Connections {
  /** The tick at which each one's ordinary grace runs out, in that order. */
  private readonly inGrace = new Map<string, number>();
  private now = 0;

  constructor(private readonly naming: Naming) {}

  /** Replaces all that a connection has in a service. */
  publish(
    clientId: string,
    service: ServiceKey,
    instances: readonly Instance[],
    isSlow = false,
    limit = Number.POSITIVE_INFINITY,
  ): void {
    const { naming } = this;
    if (instances.length > 0) naming.checkKind(service, "ephemeral");
    const before = naming.registry.find(naming.own, clientId, service)?.instances ?? [];
    if (sameInstances(before, instances)) return;
    const added = instances.length - before.length;
    if (added > 0 && (naming.own.client(clientId)?.instanceCount ?? 0) + added > limit)
      throw new ServerError(
        "invalid",
        `a connection may have at most ${limit} instances (--max-instances-per-connection)`,
      );
    if (instances.length > 0) naming.checkRoom(service, instances);
    const state = this.inGrace.has(clientId) ? "grace" : "live";
    naming.publish({ clientId, kind: "connection", state, isSlow }, service, instances);
  }

  /** A provider may deregister on a new connection what it registered on one that is now in grace. */
  deregister(clientId: string, service: ServiceKey, named: Endpoint | undefined): void {
    const { registry, heartbeats } = this.naming;
    this.publish(clientId, service, []);
    const others = named ? publishersOf(registry.services.get(service), named) : [];
    if (named && others.some(({ client }) => client.kind === "connection")) heartbeats.entomb(service, named);
  }

  closed(clientId: string, reason: RemovalReason | "moved" | "server-stopping"): void {
    if (reason === "moved" || reason === "server-stopping") {
      this.inGrace.set(clientId, this.now + ticksIn(this.naming.graceMs));
      const client = this.naming.own.client(clientId);
      if (!client) return;
      client.ownState = "grace";
      // Peers are not told client by client: they put all of a stopped node's clients in grace.
      if (reason === "server-stopping") return;
      this.naming.chores.start(client.publications.values(), (held) =>
        this.naming.amend(held, held.instances, "replaced"),
      );
    } else {
      this.remove(clientId, reason);
    }
  }

  tick(): void {
    this.now++;
    for (const [clientId, untilTick] of this.inGrace) {
      if (untilTick > this.now) return;
      if (this.naming.own.client(clientId)?.isSlow && untilTick + SLOW_RETURN_MS / TICK_MS > this.now)
        continue;
      this.inGrace.delete(clientId);
      this.remove(clientId, "grace-ended");
    }
  }

  private remove(clientId: string, reason: RemovalReason): void {
    const publications = this.naming.own.client(clientId)?.publications.values();
    if (publications) this.naming.chores.start(publications, (held) => this.naming.amend(held, [], reason));
  }
}
