import { startAcceptor } from "../../acceptor/acceptor.js";
import { createServices } from "../../operations/services.js";
import { counter, gauge, histograms, LATENCY_SECONDS } from "../../runtime/metrics.js";
import { byLabel } from "./by-label.js";
import type { HostContext, Hosted } from "./host.js";

export async function hostAcceptor(context: HostContext): Promise<Hosted> {
  const { world, settings, thread, threads, stamps, metrics } = context;
  const services = createServices(world, {
    settings,
    acceptor: thread.index,
    threads,
    stamps,
    consensus: context.consensus(),
  });
  const acceptor = await startAcceptor(services, settings, thread.index);
  const { dispatcher, sessions } = acceptor;
  const { subscriptions, configListeners, fuzzyWatches } = services;
  const here = { thread: thread.name };

  counter(metrics, "muster_requests_total", "Finished requests", () =>
    [...dispatcher.counts].flatMap(([operation, outcomes]) =>
      Object.entries(outcomes).map(([outcome, count]): [Record<string, string>, number] => [
        { ...here, operation, outcome },
        count,
      ]),
    ),
  );
  gauge(
    metrics,
    "muster_request_bytes_in_flight",
    "Bytes of requests in progress",
    () => dispatcher.bytesInFlight,
  );
  gauge(metrics, "muster_connections", "Open SDK connections", () => [[here, sessions.size]]);
  counter(
    metrics,
    "muster_connections_refused_total",
    "Connections closed at once for a limit",
    () => acceptor.connectionLimits.refused,
  );
  gauge(metrics, "muster_subscriptions", "Subscriptions to services", () => subscriptions.watch.size);
  counter(metrics, "muster_pushes_total", "Pushes of host lists", () =>
    byLabel("outcome", subscriptions.pushes),
  );
  gauge(
    metrics,
    "muster_config_listens",
    "Configs listened to, counted for each client",
    () => configListeners.watch.size,
  );
  counter(metrics, "muster_config_notices_total", "Pushes that tell of a changed config", () =>
    byLabel("outcome", configListeners.notices),
  );
  gauge(metrics, "muster_fuzzy_watches", "Patterns watched, counted for each client", () =>
    Object.entries(fuzzyWatches).map(([kind, { watch }]) => [{ kind }, watch.size]),
  );
  gauge(
    metrics,
    "muster_udp_subscriptions",
    "Subscriptions of UDP ports",
    () => subscriptions.udp.watch.size,
  );
  counter(metrics, "muster_udp_pushes_total", "Pushes over UDP", () =>
    byLabel("outcome", subscriptions.udp.counts),
  );
  counter(metrics, "muster_access_refusals_total", "Logins and requests refused, or that would be", () =>
    byLabel("kind", services.access.refusals.counts),
  );

  const requestHelp = "Time from a request's admission to its result";
  const request = histograms(metrics, "muster_request_seconds", requestHelp, LATENCY_SECONDS, "operation");
  dispatcher.timed = (operation, durationMs): void => request(operation, durationMs / 1000);
  const pushHelp = "Time from an acceptor's hearing of a change to a client's ack";
  const push = histograms(metrics, "muster_push_delay_seconds", pushHelp, LATENCY_SECONDS, "kind");
  const watches = {
    naming: subscriptions.watch,
    udp: subscriptions.udp.watch,
    config: configListeners.watch,
  };
  for (const [kind, watch] of Object.entries(watches))
    watch.timed = (delayMs): void => push(kind, delayMs / 1000);
  return acceptor;
}
