import { randomBytes } from "node:crypto";
import { getHeapStatistics } from "node:v8";
import type { Peers } from "../../actors/distro-peers.js";
import { NamingActor } from "../../actors/naming.js";
import { TICK_MS } from "../../model/holding.js";
import { counter, gauge } from "../../runtime/metrics.js";
import { byLabel } from "./by-label.js";
import type { HostContext } from "./host.js";

/** The rest is for replication under way, the other state machines and the collector. */
const REGISTRY_HEAP_SHARE = 0.6;

export function hostNaming(
  { world, settings, stamps, metrics, consensus }: HostContext,
  peers: Peers,
): NamingActor {
  const epoch = randomBytes(9).toString("base64url");
  const naming = new NamingActor(world, settings, { epoch, stamps, peers, consensus: consensus() });
  const { core } = naming;
  core.maxFootprintBytes =
    settings.maxRegistryBytes ?? Math.floor(getHeapStatistics().heap_size_limit * REGISTRY_HEAP_SHARE);
  gauge(
    metrics,
    "muster_registry_bytes",
    "Estimated memory of the registry",
    () => core.registry.footprintBytes,
  );
  gauge(
    metrics,
    "muster_registry_limit_bytes",
    "Where new instances are refused",
    () => core.maxFootprintBytes,
  );
  gauge(metrics, "muster_services", "Services in the registry", () => core.registry.services.size);
  gauge(metrics, "muster_instances", "Instances in the registry", () => core.registry.instanceCount);
  counter(
    metrics,
    "muster_expiry_paused_seconds_total",
    "Time for which no instance could expire",
    () => (naming.pace.pausedTicks * TICK_MS) / 1000,
  );
  gauge(metrics, "muster_expiry_paused", "1 while an operator has paused expiry", () =>
    Number(naming.pace.paused),
  );
  counter(metrics, "muster_instance_removals_total", "Instances that left this node's registry", () =>
    byLabel("reason", naming.removals),
  );
  return naming;
}
