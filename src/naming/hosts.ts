import type { Publication, Service } from "../model/holding.js";
import { addressKey, type Host, type Instance } from "../model/instance.js";
import type { Selection } from "../model/service.js";
import type { Override } from "../model/service-settings.js";
import type { DurableService } from "./machine.js";
import { isBuried } from "./rivals.js";

/**
 * A live client's word counts before one in grace, and then the later word. Of two nodes that time
 * the same heartbeats, the one that hears them is right.
 */
function outranks(a: Publication, b: Publication): boolean {
  if (a.client.state !== b.client.state) return a.client.state === "live";
  if (a.client.kind === "heartbeat" && b.client.kind === "heartbeat") {
    const healthy = a.instances[0]?.healthy;
    if (healthy !== b.instances[0]?.healthy) return healthy === true;
  }
  if (a.atMs !== b.atMs) return a.atMs > b.atMs;
  if (a.client.id !== b.client.id) return a.client.id > b.client.id;
  return a.client.holding.owner.epoch > b.client.holding.owner.epoch;
}

function distinct(instances: Instance[]): Iterable<Instance> {
  if (instances.length === 1) return instances;
  return new Map(instances.map((instance) => [JSON.stringify(instance), instance])).values();
}

function hostOf(instance: Instance, ephemeral: boolean, override: Override | undefined): Host {
  const { ip, port, cluster, healthy, instanceId, metadataJson } = instance;
  return {
    ip,
    port,
    cluster,
    weight: override?.weight ?? instance.weight,
    healthy,
    enabled: override?.enabled ?? instance.enabled,
    instanceId,
    metadataJson: override
      ? JSON.stringify({ ...JSON.parse(metadataJson), ...JSON.parse(override.metadataJson) })
      : metadataJson,
    ephemeral,
  };
}

/**
 * All of a service's hosts. A provider that has reconnected may be published by two clients for a
 * while, so each address goes to one publication. That one may list the address several times with
 * different metadata, as Dubbo does. Where the two kinds have raced for a service, the persistent
 * instances hide the ephemeral ones.
 */
export function hostsOf(
  service: Service | undefined,
  durable: DurableService | undefined,
  graves: Service | undefined,
): Host[] {
  const ephemeral = !durable?.instances.size;
  const byAddress = new Map<string, { publication: Publication; instances: Instance[] }>();
  for (const publication of service?.publications ?? []) {
    if (ephemeral === (publication.client.kind === "persistent")) continue;
    for (const instance of publication.instances) {
      if (isBuried(publication, instance, graves)) continue;
      const address = addressKey(instance);
      const holder = byAddress.get(address);
      if (holder?.publication === publication) {
        holder.instances.push(instance);
      } else if (!holder || outranks(publication, holder.publication)) {
        byAddress.set(address, { publication, instances: [instance] });
      }
    }
  }
  const hosts: Host[] = [];
  for (const [address, { instances }] of byAddress) {
    const override = durable?.overrides.get(address);
    for (const instance of distinct(instances)) hosts.push(hostOf(instance, ephemeral, override));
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
