export const DEFAULT_GROUP = "DEFAULT_GROUP";

export interface ServiceName {
  namespace: string;
  group: string;
  name: string;
}

/** `namespace@@group@@name`. Unambiguous, as a namespace or group cannot hold `@`. */
export type ServiceKey = string;

const SEPARATOR = "@@";

export function serviceKey({ namespace, group, name }: ServiceName): ServiceKey {
  return `${namespace}${SEPARATOR}${group}${SEPARATOR}${name}`;
}

export function parseServiceKey(key: ServiceKey): ServiceName {
  const [namespace, group, name] = key.split(SEPARATOR) as [string, string, string];
  return { namespace, group, name };
}

/** `group@@name`, the form that hosts and the v1 HTTP API carry. */
export function groupedName(key: ServiceKey): string {
  return key.slice(key.indexOf(SEPARATOR) + SEPARATOR.length);
}

/** Which of a service's hosts a caller wants. */
export interface Selection {
  /** A comma list, exactly as the caller sent it. Blank means every cluster. */
  clusters: string;
  healthyOnly: boolean;
}

export const ALL_HOSTS: Selection = { clusters: "", healthyOnly: false };

export function selectionKey(service: ServiceKey, { clusters, healthyOnly }: Selection): string {
  return `${service} ${healthyOnly} ${clusters}`;
}

/** A selection of a service's hosts, encoded once for everyone who asks. */
export interface HostList {
  /** Differs whenever the service's hosts may differ. Means nothing on another node. */
  revision: number;
  /** A UTF-8 JSON array. */
  hosts: Uint8Array;
  reachedProtection: boolean;
}

export interface ServiceNamePage {
  /** How many there are on all pages. */
  count: number;
  names: string[];
}
