import { randomUUID } from "node:crypto";
import { NamingActor } from "../../actors/naming.js";
import { gauge } from "../../runtime/metrics.js";
import type { HostContext } from "./host.js";

export function hostNaming({ world, settings, stamps, metrics }: HostContext): NamingActor {
  const naming = new NamingActor(world, settings, { node: "", epoch: randomUUID() }, stamps);
  gauge(metrics, "muster_services", "Services in the registry", () => naming.core.registry.services.size);
  gauge(metrics, "muster_instances", "Instances in the registry", () => naming.core.registry.instanceCount);
  return naming;
}
