import type { ClientKind } from "../model/client.js";
import type { ClientDetail, NamingTotals, ServiceDetail, ServiceSummary } from "../model/naming-views.js";
import { parseServiceKey, type ServiceKey, type ServiceName, serviceKey } from "../model/service.js";
import { defaultClusterSettings } from "../model/service-settings.js";
import { select } from "./hosts.js";
import type { Naming } from "./naming.js";
import type { Client } from "./registry.js";

export function serviceDetail(naming: Naming, key: ServiceKey): ServiceDetail | undefined {
  if (!naming.registry.services.has(key)) return undefined;
  const durable = naming.machine.services.get(key);
  const hosts = naming.hosts(key);
  const clusters = new Set([...(durable?.clusters.keys() ?? []), ...hosts.map((host) => host.cluster)]);
  return {
    ...parseServiceKey(key),
    protectThreshold: durable?.settings?.protectThreshold ?? 0,
    metadataJson: durable?.settings?.metadataJson ?? "{}",
    ephemeral: hosts[0]?.ephemeral ?? durable?.settings?.ephemeral ?? true,
    clusters: [...clusters].sort().map((name) => durable?.clusters.get(name) ?? defaultClusterSettings(name)),
    hosts,
  };
}

export function serviceSummary(naming: Naming, service: ServiceName): ServiceSummary {
  const key = serviceKey(service);
  const hosts = naming.hosts(key);
  const threshold = naming.machine.services.get(key)?.settings?.protectThreshold;
  return {
    ...service,
    clusterCount: new Set(hosts.map((host) => host.cluster)).size,
    hostCount: hosts.length,
    healthyCount: hosts.filter((host) => host.healthy).length,
    reachedProtection: select(hosts, { clusters: "", healthyOnly: false }, threshold).reachedProtection,
  };
}

/** With a service, only what the client has in that one. */
export function clientDetail({ id, kind, state, publications }: Client, only?: ServiceKey): ClientDetail {
  return {
    id,
    kind,
    state,
    publications: [...publications]
      .filter(([{ key }]) => only === undefined || key === only)
      .map(([{ key }, { instances, atMs }]) => ({ service: parseServiceKey(key), instances, atMs })),
  };
}

export function totals({ registry }: Naming): NamingTotals {
  const clients: Record<ClientKind, number> = { connection: 0, heartbeat: 0, persistent: 0 };
  for (const { kind } of registry.clients.values()) clients[kind]++;
  return { services: registry.services.size, instances: registry.instanceCount, clients };
}
