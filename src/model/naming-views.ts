import type { Grant } from "./access-grants.js";
import type { ClientKind } from "./client.js";
import type { Page, PageRange } from "./config.js";
import type { Host, InstanceAddress } from "./instance.js";
import type { ServiceKey, ServiceName } from "./service.js";
import type { ClusterSettings, ServiceSettings } from "./service-settings.js";

/* What operators can see of the registry. */

export interface ServiceDetail extends ServiceName, ServiceSettings {
  /** Those with settings and those with hosts, by name. */
  clusters: ClusterSettings[];
  hostCount: number;
}

export interface ServiceWithHosts extends ServiceDetail {
  /** With overrides applied, disabled ones included. */
  hosts: Host[];
}

export type HostAddress = Pick<Host, keyof InstanceAddress | "ephemeral">;

/** The range is among the hosts that match. */
export interface HostQuery extends PageRange {
  service: ServiceKey;
  cluster: string | undefined;
  healthyOnly: boolean;
  enabledOnly: boolean;
}

export interface HostPage {
  service: ServiceDetail;
  hosts: Page<Host>;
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
  /** Takes the place of the name's pattern. */
  exactName?: string | undefined;
  having: "instances" | "unhealthy" | undefined;
  /** Only what these let their holder read. */
  grants: readonly Grant[] | undefined;
  from: Omit<ServiceName, "namespace">;
}

export interface ServiceMatches {
  count: number;
  items: ServiceName[];
  /** Where the next stretch begins, if there is one. */
  next: ServiceSearch["from"] | undefined;
}

/** A part of a list that is too long for one turn. The first begins at 0. */
export interface Stretch<Part> {
  part: Part;
  /** Where the next begins, if there is one. */
  next: number | undefined;
}

export interface ClientDetail {
  kind: ClientKind;
  /** When it last registered anything. */
  publishedAtMs: number;
}

export interface Registration extends InstanceAddress {
  clientId: string;
  service: ServiceKey;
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
  subscriptions: { service: ServiceKey; clusters: string }[];
}

/** By a service, each subscriber comes with only its subscription to that one. `brief` leaves out a client's. */
export type SubscriberFilter = { service: ServiceKey } | { clientId: string; brief: boolean };
