import type { Grant } from "./access-grants.js";
import type { Page, PageRange } from "./config.js";
import type { Host } from "./instance.js";
import type { NodeId } from "./member.js";
import type { Namespace } from "./namespace.js";
import type { ServiceDetail } from "./naming-views.js";
import type { ServiceKey } from "./service.js";
import type { ClusterEdit, ClusterSettings } from "./service-settings.js";

/* What the web console asks that no route of Nacos answers. */

export interface Identity {
  username: string;
  /** Null for an administrator, who may do everything. */
  grants: readonly Grant[] | null;
}

/** Counts are null for a caller who may read only some of what they would count. */
export interface NamespaceOverview extends Omit<Namespace, "configCount"> {
  configCount: number | null;
  serviceCount: number | null;
}

export const HOST_STATES = ["serving", "unhealthy", "disabled"] as const;
export type HostState = (typeof HOST_STATES)[number];

export function hostState({ enabled, healthy }: Host): HostState {
  if (!enabled) return "disabled";
  return healthy ? "serving" : "unhealthy";
}

export interface HostSearch extends PageRange {
  service: ServiceKey;
  /** A part of `ip:port`, or of a `key=value` of the metadata. */
  search: string;
  cluster: string | undefined;
  state: HostState | undefined;
}

export interface ServiceOverview extends Omit<ServiceDetail, "hostCount" | "clusters"> {
  /** The password of a MySQL check is left out, so a cluster can be sent back as it is. */
  clusters: (ClusterEdit & { hostCount: number })[];
  /** Of all its hosts. */
  counts: Record<HostState, number>;
  reachedProtection: boolean;
  /** Those that were asked for, by address. */
  hosts: Page<Host>;
}

/** With the passwords of its checks, which no reply may show. */
export interface FullOverview extends Omit<ServiceOverview, "clusters"> {
  clusters: (ClusterSettings & { hostCount: number })[];
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The shorter first, so that the addresses of a subnet are in the order of their numbers. */
export function byIp(a: { ip: string }, b: { ip: string }): number {
  return a.ip.length - b.ip.length || compareText(a.ip, b.ip);
}

export interface ConfigAudience {
  /** Empty if there is no main version. */
  mainMd5: string;
  grayMd5s: string[];
  /** How many listeners hold each MD5. One that holds no content is counted under "". */
  byMd5: [md5: string, count: number][];
  /** Those that do not hold the main version come first. */
  listeners: Page<{ ip: string; connectionId?: string | undefined; md5: string }>;
}

/** Counters run from the node's start. A rate is the difference of two readings. */
export interface NodeFigures {
  id: NodeId;
  /** On the node's monotonic clock. */
  atMs: number;
  connections: number;
  services: number;
  instances: number;
  configs: number;
  memoryBytes: number;
  cpuSeconds: number;
  requests: number;
  /** Pushes of host lists, and notices of changed configs. */
  pushes: number;
}
