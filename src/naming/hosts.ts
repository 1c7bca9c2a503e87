import type { Publication, Service } from "../model/holding.js";
import { addressKey, type Host, type Instance, sameAddress } from "../model/instance.js";
import type { Selection } from "../model/service.js";
import type { Override } from "../model/service-settings.js";
import type { DurableService } from "./machine.js";
import { addressSlotOf, type Endpoint, instancesAt, isBuried, near } from "./rivals.js";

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

/** What one publication lists at an address. */
interface Claim {
  publication: Publication;
  instances: Instance[];
  /** Of another address in the same slot. */
  next: Claim | undefined;
}

function distinct(instances: Instance[]): Iterable<Instance> {
  if (instances.length === 1) return instances;
  return new Map(instances.map((instance) => [JSON.stringify(instance), instance])).values();
}

/** The last merge of each override, as every change to a service works out all its hosts again. */
const merges = new WeakMap<Override, { provided: string; merged: string }>();

function mergedMetadata(provided: string, override: Override): string {
  let merge = merges.get(override);
  if (merge?.provided !== provided) {
    const merged = JSON.stringify({ ...JSON.parse(provided), ...JSON.parse(override.metadataJson) });
    merge = { provided, merged };
    merges.set(override, merge);
  }
  return merge.merged;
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
    metadataJson: override ? mergedMetadata(metadataJson, override) : metadataJson,
    ephemeral,
  };
}

/**
 * A provider that has reconnected may be published by two clients for a while, so each address goes
 * to one publication. That one may list the address several times with different metadata, as Dubbo
 * does. Where the two kinds have raced for a service, the persistent instances hide the ephemeral ones.
 */
function hostsAmong(
  publications: Iterable<Publication>,
  instancesOf: (publication: Publication) => readonly Instance[],
  durable: DurableService | undefined,
  graves: Service | undefined,
): Host[] {
  const ephemeral = !durable?.instances.size;
  const claims: Claim[] = [];
  // By a number, as making a key of text for each address would cost more than all the rest.
  const bySlot = new Map<number, Claim>();
  for (const publication of publications) {
    if (ephemeral === (publication.client.kind === "persistent")) continue;
    for (const instance of instancesOf(publication)) {
      if (isBuried(publication, instance, graves)) continue;
      const slot = addressSlotOf(instance);
      const next = bySlot.get(slot);
      let claim = next;
      while (claim && !sameAddress(claim.instances[0] as Instance, instance)) claim = claim.next;
      if (!claim) {
        claim = { publication, instances: [instance], next };
        bySlot.set(slot, claim);
        claims.push(claim);
      } else if (claim.publication === publication) {
        claim.instances.push(instance);
      } else if (outranks(publication, claim.publication)) {
        claim.publication = publication;
        claim.instances = [instance];
      }
    }
  }
  const overrides = durable?.overrides.size ? durable.overrides : undefined;
  const hosts: Host[] = [];
  for (const { instances } of claims) {
    const override = overrides?.get(addressKey(instances[0] as Instance));
    for (const instance of distinct(instances)) hosts.push(hostOf(instance, ephemeral, override));
  }
  return hosts;
}

export function hostsOf(
  service: Service | undefined,
  durable: DurableService | undefined,
  graves: Service | undefined,
): Host[] {
  return hostsAmong(service?.publications ?? [], ({ instances }) => instances, durable, graves);
}

/** Those of `hostsOf` at one `ip:port`, at a cost that does not grow with the service. */
export function hostsAt(
  service: Service | undefined,
  durable: DurableService | undefined,
  graves: Service | undefined,
  endpoint: Endpoint,
): Host[] {
  return hostsAmong(near(service, [endpoint]), (one) => instancesAt(one, endpoint), durable, graves);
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
