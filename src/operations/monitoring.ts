import { ServerError } from "../base/errors.js";
import { VERSION } from "../base/version.js";
import type { MetricFamily } from "../runtime/metrics.js";
import { threadAddress } from "../runtime/protocols/thread.js";
import { nothing } from "./fields.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

export const checkReadiness = operation({
  name: "node.readiness",
  input: nothing,
  claims: "public",
  handle(_input, _caller, { status: { heldBy } }) {
    if (heldBy) throw new ServerError("unavailable", `this node is not ready: ${heldBy}`);
  },
});

export function metricsByThread({ office, threads }: Services): Promise<MetricFamily[][]> {
  return Promise.all(
    threads.map((thread) => office.mailbox(threadAddress(thread)).ask("metrics", undefined)),
  );
}

export async function gatherMetrics(services: Services): Promise<string> {
  const [byThread, { AggregatorRegistry }] = await Promise.all([
    metricsByThread(services),
    import("prom-client"),
  ]);
  return AggregatorRegistry.aggregate(byThread).metrics();
}

/** Callers share the one in progress. They need no login and are never shed, so they could keep Raft's thread busy. */
const gatherings = new WeakMap<Services, Promise<string>>();

/** In the Prometheus text format. No label holds a name that a user chose. */
export const readMetrics = operation({
  name: "node.metrics",
  input: nothing,
  claims: "public",
  handle(_input, _caller, services) {
    const gathering =
      gatherings.get(services) ?? gatherMetrics(services).finally(() => gatherings.delete(services));
    gatherings.set(services, gathering);
    return gathering;
  },
});

export const readServerState = operation({
  name: "node.state",
  input: nothing,
  claims: "public",
  handle: (_input, _caller, { consensus }) => ({
    version: VERSION,
    memberCount: consensus.view?.members.length ?? 0,
  }),
});
