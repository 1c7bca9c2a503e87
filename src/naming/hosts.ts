import { addressKey, type Host, type Instance, sameInstance } from "../model/instance.js";
import type { Selection } from "../model/service.js";
import type { Publication, Service } from "./registry.js";

/** A live client's word counts before one in grace, and then the later word. */
function outranks(a: Publication, b: Publication): boolean {
  if (a.client.state !== b.client.state) return a.client.state === "live";
  return a.atMs !== b.atMs ? a.atMs > b.atMs : a.client.id > b.client.id;
}

/**
 * All of a service's hosts. A provider that has reconnected may be published by two clients for a
 * while, so each address goes to one publication. That one may list the address several times with
 * different metadata, as Dubbo does.
 */
export function hostsOf(service: Service): Host[] {
  const byAddress = new Map<string, { publication: Publication; instances: Instance[] }>();
  for (const publication of service.publications) {
    for (const instance of publication.instances) {
      const address = addressKey(instance);
      const holder = byAddress.get(address);
      if (holder?.publication === publication) {
        if (!holder.instances.some((other) => sameInstance(other, instance))) holder.instances.push(instance);
      } else if (!holder || outranks(publication, holder.publication)) {
        byAddress.set(address, { publication, instances: [instance] });
      }
    }
  }
  const hosts: Host[] = [];
  for (const { publication, instances } of byAddress.values()) {
    for (const instance of instances)
      hosts.push({ ...instance, ephemeral: publication.client.kind !== "persistent" });
  }
  return hosts;
}

export interface SelectedHosts {
  hosts: Host[];
  reachedProtection: boolean;
}

/**
 * Nacos's selection rules. When too few hosts are healthy for the service's threshold, all are
 * reported healthy, so that the few are not crushed by everyone's traffic.
 */
export function select(
  all: Host[],
  { clusters, healthyOnly }: Selection,
  protectThreshold?: number,
): SelectedHosts {
  const wanted = clusters.trim() === "" ? undefined : new Set(clusters.split(","));
  const hosts = all.filter(
    (host) => host.enabled && (host.healthy || !healthyOnly) && (wanted?.has(host.cluster) ?? true),
  );
  const reachedProtection =
    protectThreshold !== undefined &&
    hosts.length > 0 &&
    hosts.filter((host) => host.healthy).length / hosts.length <= protectThreshold;
  return {
    hosts: reachedProtection ? hosts.map((host) => ({ ...host, healthy: true })) : hosts,
    reachedProtection,
  };
}
