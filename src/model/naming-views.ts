import type { ClientKind, ClientState } from "./client.js";
import type { Host, Instance } from "./instance.js";
import type { ServiceName } from "./service.js";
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
