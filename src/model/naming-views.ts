import type { Grant } from "./access-grants.js";
import type { ClientKind, ClientState } from "./client.js";
import type { PageRange } from "./config.js";
import type { Host, Instance } from "./instance.js";
import type { ServiceKey, ServiceName } from "./service.js";
import type { ClusterSettings, ServiceSettings } from "./service-settings.js";

/* What operators can see of the registry. */

export interface ServiceDetail extends ServiceName, ServiceSettings {
  /** Those with settings and those with hosts, by name. */
  clusters: ClusterSettings[];
  /** With overrides applied, disabled ones included. */
  hosts: Host[];
}

export interface ServiceSummary extends ServiceName {
  clusterCount: number;
  hostCount: number;
  healthyCount: number;
  reachedProtection: boolean;
}

/** The range is among the matches of one stretch of the names, which begins at `from`. */
export interface ServiceSearch extends PageRange {
  namespace: string;
  /** Patterns, as people type them. */
  group: string;
  name: string;
  having: "instances" | "unhealthy" | undefined;
  /** Only what these let their holder read. */
  grants: readonly Grant[] | undefined;
  from: number;
}

export interface ServiceMatches {
  count: number;
  items: ServiceName[];
  /** Where the next stretch begins, if there is one. */
  next: number | undefined;
}

export interface ClientDetail {
  id: string;
  kind: ClientKind;
  state: ClientState;
  publications: { service: ServiceName; instances: readonly Instance[]; atMs: number }[];
}

export interface NamingTotals {
  services: number;
  instances: number;
  clients: Record<ClientKind, number>;
}

/** A client that is, or may be, pushed to: over its connection or at a UDP port. */
export interface Subscriber {
  clientId: string;
  kind: "connection" | "udp";
  ip: string;
  port: number;
  agent: string;
  app: string;
  subscriptions: { service: ServiceName; clusters: string }[];
}

/** By a service, each subscriber comes with only its subscription to that one. */
export type SubscriberFilter = { service: ServiceKey } | { clientId: string };
