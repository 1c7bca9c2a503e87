import type { Page, PageRange } from "../model/config.js";
import { byIp, compareText, type FullOverview, type HostSearch, hostState } from "../model/console-views.js";
import { addressKey, type Host, type InstanceAddress } from "../model/instance.js";
import type {
  HostAddress,
  HostPage,
  HostQuery,
  ServiceDetail,
  ServiceSummary,
  ServiceWithHosts,
} from "../model/naming-views.js";
import { parseServiceKey, type ServiceKey, type ServiceName, serviceKey } from "../model/service.js";
import { defaultClusterSettings } from "../model/service-settings.js";
import { select } from "./hosts.js";
import type { Naming } from "./naming.js";

/* What operators see of services. Hosts are sifted here, as sending one to another thread costs more than that. */

const HOSTS_PER_TURN = 2000;

function detailOf(naming: Naming, key: ServiceKey, hosts: Host[]): ServiceDetail {
  const durable = naming.machine.services.get(key);
  const clusters = new Set(durable?.clusters.keys());
  for (const { cluster } of hosts) clusters.add(cluster);
  const { namespace, group, name } = parseServiceKey(key);
  return {
    namespace,
    group,
    name,
    protectThreshold: durable?.settings?.protectThreshold ?? 0,
    metadataJson: durable?.settings?.metadataJson ?? "{}",
    ephemeral: hosts[0]?.ephemeral ?? durable?.settings?.ephemeral ?? true,
    clusters: [...clusters].sort().map((one) => durable?.clusters.get(one) ?? defaultClusterSettings(one)),
    hostCount: hosts.length,
  };
}

function isProtected(naming: Naming, key: ServiceKey, hosts: Host[]): boolean {
  const threshold = naming.machine.services.get(key)?.settings?.protectThreshold;
  return select(hosts, { clusters: "", healthyOnly: false }, threshold).reachedProtection;
}

function pageOf(hosts: Host[], { offset, limit }: PageRange): Page<Host> {
  return { totalCount: hosts.length, items: hosts.slice(offset, offset + limit) };
}

/** Describes the first of the services: as many as one turn has time for. */
export function describeSome<View>(
  naming: Naming,
  services: ServiceName[],
  describe: (naming: Naming, service: ServiceName) => View,
): View[] {
  const views: View[] = [];
  let hosts = 0;
  for (const service of services) {
    hosts += naming.registry.sizeOf(serviceKey(service));
    if (hosts > HOSTS_PER_TURN && views.length > 0) break;
    views.push(describe(naming, service));
  }
  return views;
}

export function serviceDetail(naming: Naming, key: ServiceKey): ServiceDetail | undefined {
  return naming.registry.services.has(key) ? detailOf(naming, key, naming.hosts(key)) : undefined;
}

export function serviceWithHosts(naming: Naming, service: ServiceName): ServiceWithHosts | undefined {
  const key = serviceKey(service);
  if (!naming.registry.services.has(key)) return undefined;
  const hosts = naming.hosts(key);
  return Object.assign(detailOf(naming, key, hosts), { hosts });
}

export function serviceSummary(naming: Naming, { namespace, group, name }: ServiceName): ServiceSummary {
  const key = serviceKey({ namespace, group, name });
  const hosts = naming.hosts(key);
  return {
    namespace,
    group,
    name,
    clusterCount: new Set(hosts.map((host) => host.cluster)).size,
    hostCount: hosts.length,
    healthyCount: hosts.filter((host) => host.healthy).length,
    reachedProtection: isProtected(naming, key, hosts),
  };
}

export function hostPage(naming: Naming, query: HostQuery): HostPage | undefined {
  const { service, cluster, healthyOnly, enabledOnly } = query;
  if (!naming.registry.services.has(service)) return undefined;
  const hosts = naming.hosts(service);
  const wanted = hosts.filter(
    (host) =>
      (!cluster || host.cluster === cluster) &&
      (host.healthy || !healthyOnly) &&
      (host.enabled || !enabledOnly),
  );
  return { service: detailOf(naming, service, hosts), hosts: pageOf(wanted, query) };
}

export function serviceOverview(naming: Naming, query: HostSearch): FullOverview | undefined {
  const { service: key, search, cluster, state } = query;
  if (!naming.registry.services.has(key)) return undefined;
  const hosts = naming.hosts(key);
  const { hostCount: _all, clusters, ...service } = detailOf(naming, key, hosts);
  const counts = { serving: 0, unhealthy: 0, disabled: 0 };
  const sizes = new Map<string, number>();
  for (const host of hosts) {
    counts[hostState(host)]++;
    sizes.set(host.cluster, (sizes.get(host.cluster) ?? 0) + 1);
  }
  // Metadata is shown as `key=value`, and people search for what they see.
  const inMetadata = search.replace("=", '":"');
  const isWanted = (host: Host): boolean =>
    (!cluster || host.cluster === cluster) &&
    (!state || hostState(host) === state) &&
    (host.metadataJson.includes(inMetadata) || `${host.ip}:${host.port}`.includes(search));
  const wanted = hosts
    .filter(isWanted)
    .sort((a, b) => byIp(a, b) || a.port - b.port || compareText(a.cluster, b.cluster));
  return {
    ...service,
    clusters: clusters.map((one) => ({ ...one, hostCount: sizes.get(one.name) ?? 0 })),
    counts,
    reachedProtection: isProtected(naming, key, hosts),
    hosts: pageOf(wanted, query),
  };
}

export function hostAddresses(
  naming: Naming,
  key: ServiceKey,
  among: InstanceAddress[] | undefined,
): HostAddress[] | undefined {
  if (!naming.registry.services.has(key)) return undefined;
  const wanted = among && new Set(among.map(addressKey));
  const hosts = among?.length === 1 ? naming.hostsAt(key, among[0] as InstanceAddress) : naming.hosts(key);
  return hosts
    .filter((host) => wanted?.has(addressKey(host)) ?? true)
    .map(({ ip, port, cluster, ephemeral }) => ({ ip, port, cluster, ephemeral }));
}
