import type { Server } from "node:net";
import type { Server as TlsServer } from "node:tls";
import { Certificates, type PortTls } from "../base/tls.js";
import { REFUSALS } from "../operations/access-accounts.js";
import { CLIENT_QUESTIONS } from "../operations/client-views.js";
import { CLUSTER_QUESTIONS } from "../operations/cluster.js";
import { CONFIG_LISTENERS } from "../operations/config-catalog.js";
import { FIGURES } from "../operations/console-views.js";
import { Dispatcher } from "../operations/dispatcher.js";
import { Drain, type DrainSettings } from "../operations/drain.js";
import { INCIDENT_QUESTIONS } from "../operations/incidents.js";
import { beat } from "../operations/instances.js";
import { answerQuestions } from "../operations/node-questions.js";
import { Rebalancer, type RebalanceSettings } from "../operations/rebalance.js";
import type { Services } from "../operations/services.js";
import { listen } from "../runtime/listen.js";
import { acceptorAddress } from "../runtime/protocols/acceptor.js";
import { connectionViewsAddress } from "../runtime/protocols/connection-views.js";
import { acceptorThread } from "../runtime/protocols/thread.js";
import { connectionViewHandlers } from "./connection-views.js";
import { createSdkListener } from "./grpc/server.js";
import { boundArrivingRequests } from "./http/arriving-requests.js";
import type { HttpSettings } from "./http/call.js";
import { createHttpListener } from "./http/server.js";
import { type ConnectionLimitSettings, ConnectionLimits } from "./limits.js";
import { type SessionSettings, Sessions } from "./sessions.js";
import { descriptorOf, listenAlongside } from "./shared-listener.js";

export interface AcceptorSettings
  extends SessionSettings,
    ConnectionLimitSettings,
    HttpSettings,
    DrainSettings,
    RebalanceSettings {
  clusterSecret: string | undefined;
  tls: { http?: PortTls; grpc?: PortTls };
  host: string;
  port: number;
  grpcPort: number;
  maxBytesInFlight: number;
}

export interface Acceptor {
  dispatcher: Dispatcher;
  sessions: Sessions;
  connectionLimits: ConnectionLimits;
  stop(): void;
}

/** The first acceptor opens the ports, and the others accept from the same sockets. It also acts for them all. */
export async function startAcceptor(
  services: Services,
  settings: AcceptorSettings,
  index: number,
): Promise<Acceptor> {
  const { office, status, log } = services;
  const dispatcher = new Dispatcher(services, status, services.access.gate, settings.maxBytesInFlight);
  const sessions = new Sessions(services, settings);
  // A removed node hears no peer: its providers would expire elsewhere, and its subscribers hear no news.
  services.consensus.watch(({ role }) => {
    if (role === "removed") for (const session of sessions.all()) session.close("moved");
  });
  services.pulse.probe = (clientId): void => sessions.doubt(clientId);
  services.pulse.refusals = (): number =>
    dispatcher.shedUnread + (dispatcher.counts.get(beat.name)?.overloaded ?? 0);
  office.host(
    connectionViewsAddress(acceptorThread(index)),
    connectionViewHandlers(sessions, services.subscriptions),
  );
  const [httpTls, sdkTls] = await Promise.all(
    [settings.tls.http, settings.tls.grpc].map((tls) => tls && Certificates.load(tls)),
  );
  const http = createHttpListener(dispatcher, settings, httpTls?.serverOptions);
  boundArrivingRequests(http, settings.maxBytesInFlight);
  const sdk = createSdkListener(sessions, dispatcher, status, sdkTls?.serverOptions);
  httpTls?.keepServing(http as Server as TlsServer, log);
  sdkTls?.keepServing(sdk as TlsServer, log);
  const listeners: Server[] = [http, sdk];
  const connectionLimits = new ConnectionLimits(settings, log);
  for (const listener of listeners) connectionLimits.guard(listener);

  if (index === 0) {
    answerQuestions(services, [
      ...CLUSTER_QUESTIONS,
      ...CLIENT_QUESTIONS,
      ...INCIDENT_QUESTIONS,
      CONFIG_LISTENERS,
      FIGURES,
      REFUSALS,
    ]);
    new Drain(services, settings);
    if (settings.clusterSecret && settings.rebalanceMs > 0) void new Rebalancer(services, settings).run();
    await listen(http, "HTTP", settings.host, settings.port);
    await listen(sdk, "gRPC", settings.host, settings.grpcPort);
    office.host(acceptorAddress(index), {
      descriptors: (_nothing, reply) => reply.ok(listeners.map(descriptorOf)),
    });
  } else {
    const descriptors = await office.mailbox(acceptorAddress(0)).ask("descriptors", undefined);
    if (descriptors.every((fd) => fd !== undefined)) await listenAlongside(listeners, descriptors);
  }
  // Running out of descriptors fails one accept; the connections that we have go on.
  for (const listener of listeners) {
    listener.on("error", ({ message }) => log.error({ error: message }, "could not accept a connection"));
  }

  return {
    dispatcher,
    sessions,
    connectionLimits,
    stop(): void {
      for (const listener of listeners) listener.close();
      sessions.closeAll();
      http.closeAllConnections();
    },
  };
}
