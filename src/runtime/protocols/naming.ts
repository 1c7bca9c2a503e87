import type { RemovalReason } from "../../model/client.js";
import type { FullOverview, HostSearch } from "../../model/console-views.js";
import type { Flat, Host, Instance, InstanceAddress } from "../../model/instance.js";
import type {
  ClientDetail,
  HostAddress,
  HostPage,
  HostQuery,
  NamingTotals,
  Registration,
  ServiceDetail,
  ServiceMatches,
  ServiceSearch,
  ServiceSummary,
  ServiceWithHosts,
  Stretch,
} from "../../model/naming-views.js";
import type { HostList, Selection, ServiceKey, ServiceName, ServiceNamePage } from "../../model/service.js";
import type { Requester } from "../../model/trace.js";
import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

interface HeartbeatRequest {
  caller: Requester;
  service: ServiceKey;
  ip: string;
  port: number;
}

export interface NamingProtocol {
  /** Replaces all that a connection has in a service. */
  publish(message: [clientId: string, service: ServiceKey, instances: Flat, isSlow: boolean]): void;
  /** Empties the connection's slot in a service, and ends the grace of the address that it names. */
  deregister(message: {
    clientId: string;
    service: ServiceKey;
    named: { ip: string; port: number } | undefined;
  }): void;
  disconnect(message: { clientId: string; reason: RemovalReason | "moved" | "server-stopping" }): void;
  registerHeartbeat(message: { service: ServiceKey; instance: Instance; caller: Requester }): void;
  deregisterHeartbeat(message: HeartbeatRequest): void;
  /** Answers with the interval in milliseconds, or with nothing for an instance that is not registered. */
  beat(message: HeartbeatRequest): number | undefined;
  /** Fails if the service holds ephemeral instances, or the registry is full. */
  admitPersistent(message: { service: ServiceKey; instance: Instance }): void;
  /** Answers with nothing if the revision that the asker holds is still current. */
  hosts(message: { service: ServiceKey; selection: Selection; heldRevision?: number }): HostList | undefined;
  serviceNames(message: { namespace: string; group: string; offset: number; limit: number }): ServiceNamePage;
  /** An acceptor has gained its first subscriber to a service, or lost its last. */
  watch(message: { acceptor: number; service: ServiceKey; watched: boolean }): void;
}

export const NAMING: Address<NamingProtocol> = "naming";

/** What operators ask of the registry. All of it is this node's view. */
export interface NamingViewsProtocol {
  namespaces(nothing: undefined): string[];
  serviceCounts(nothing: undefined): [namespace: string, count: number][];
  search(search: ServiceSearch): ServiceMatches;
  /** Both answer for as many of the first services as take one turn, and for at least one. */
  summaries(services: ServiceName[]): ServiceSummary[];
  withHosts(services: ServiceName[]): (ServiceWithHosts | undefined)[];
  detail(service: ServiceKey): ServiceDetail | undefined;
  hostPage(query: HostQuery): HostPage | undefined;
  overview(search: HostSearch): FullOverview | undefined;
  /** Without addresses, all. Answers with nothing if there is no such service. */
  hostAddresses(query: {
    service: ServiceKey;
    among: InstanceAddress[] | undefined;
  }): HostAddress[] | undefined;
  hostsAt(endpoint: { service: ServiceKey; ip: string; port: number }): Host[];
  clientIds(from: number): Stretch<string[]>;
  client(id: string): ClientDetail | undefined;
  registrations(query: { clientId: string; from: number }): Stretch<Registration[]>;
  publishers(service: ServiceKey): Registration[];
  /** The clients are those of one stretch. */
  totals(from: number): Stretch<NamingTotals>;
}

export const NAMING_VIEWS: Address<NamingViewsProtocol> = "naming-views@state";

/** What the naming actor asks of each acceptor. */
export interface PulseProtocol {
  /** Both carry the sender's hybrid clock. */
  pulse(clockMs: number): { clockMs: number; shedding: boolean };
  /** Other clients have spoken for these connections' addresses. */
  probe(clientIds: string[]): void;
}

export function pulseAddress(acceptor: number): Address<PulseProtocol> {
  return `pulse@${acceptorThread(acceptor)}`;
}

/** What the naming actor tells an acceptor. */
export interface SubscriptionsProtocol {
  /** A short list of all the hosts comes along, with the change stamp at which it was current. */
  changed(message: [service: ServiceKey, list?: HostList, stamp?: number]): void;
}

export function subscriptionsAddress(acceptor: number): Address<SubscriptionsProtocol> {
  return `subscriptions@${acceptorThread(acceptor)}`;
}
