import { randomBytes } from "node:crypto";
import type { Peers } from "../../actors/distro-peers.js";
import { NamingActor } from "../../actors/naming.js";
import { TICK_MS } from "../../model/holding.js";
import { counter, gauge } from "../../runtime/metrics.js";
import type { HostContext } from "./host.js";

export function hostNaming(
  { world, settings, stamps, metrics, consensus }: HostContext,
  peers: Peers,
): NamingActor {
  const epoch = randomBytes(9).toString("base64url");
  const naming = new NamingActor(world, settings, { epoch, stamps, peers, consensus: consensus() });
  gauge(metrics, "muster_services", "Services in the registry", () => naming.core.registry.services.size);
  gauge(metrics, "muster_instances", "Instances in the registry", () => naming.core.registry.instanceCount);
  counter(
    metrics,
    "muster_expiry_paused_seconds_total",
    "Time for which no instance could expire",
    () => (naming.pace.pausedTicks * TICK_MS) / 1000,
  );
  return naming;
}
