import { HealthChecksActor } from "../../actors/health-checks.js";
import type { SwitchesMachine } from "../../actors/switches.js";
import type { NamingMachine } from "../../naming/machine.js";
import { probe } from "../../probes/probe.js";
import { counter, gauge } from "../../runtime/metrics.js";
import { byLabel } from "./by-label.js";
import type { HostContext } from "./host.js";

export function hostHealthChecks(
  { world, settings, consensus, metrics }: HostContext,
  naming: NamingMachine,
  switches: SwitchesMachine,
): HealthChecksActor {
  const actor = new HealthChecksActor(world, settings, {
    consensus: consensus(),
    probe: (target, done) => void probe(target, settings.healthCheckTimeoutMs).then(done),
    services: () => naming.services,
    switchedOn: () => settings.healthChecks === "on" && switches.current.healthChecks,
  });
  switches.onChange(() => actor.review());
  const { rounds } = actor;
  counter(metrics, "muster_health_checks_total", "Checks of persistent instances", () =>
    byLabel("outcome", rounds.results),
  );
  gauge(
    metrics,
    "muster_health_check_round_seconds",
    "Time that the latest round of health checks took",
    () => rounds.lastRoundMs / 1000,
  );
  return actor;
}
