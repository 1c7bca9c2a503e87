import { AdminError, type Fields } from "../client/admin/http.js";
import type { ServiceSummary } from "../client/admin/services.js";
import { type Instance, instanceOf, type NewInstance } from "../client/instances.js";
import type { Metadata } from "../model/instance.js";
import { type ServiceKey, type ServiceName, serviceKey } from "../model/service.js";
import type { Site } from "./site.js";

/* A site's registry, through whichever routes its version has. */

export interface ClusterDescription {
  healthChecker: { type: string } & Record<string, unknown>;
  checkPort: number;
  useInstancePort4Check: boolean;
  metadata: Metadata;
}

export interface ServiceDescription {
  protectThreshold: number;
  metadata: Metadata;
  selectorType: string;
  /** Before Nacos 3, only the instances tell. */
  ephemeral: boolean | undefined;
  clusters: Map<string, ClusterDescription>;
}

interface RawService {
  protectThreshold: number;
  metadata?: Metadata;
  selector?: { type: string };
  ephemeral?: boolean;
  clusterMap?: Record<string, RawCluster>;
}

interface RawCluster extends Pick<ClusterDescription, "healthChecker"> {
  name: string;
  metadata?: Metadata;
  healthyCheckPort?: number;
  defaultCheckPort: number;
  useInstancePortForCheck?: boolean;
  useIPPort4Check: boolean;
}

/** Nacos pages over a hash set, so a second page may repeat or skip. One page holds all. */
const ONE_PAGE = 1_000_000;
const BEAT_UNKNOWN = { v1: 20_404, v3: 21_003 };

/** An instance with this key is a copy, and is never copied again. That alone rules out loops. */
export const ORIGIN_KEY = "muster.origin";

export const isCopy = ({ metadata }: Instance): boolean => ORIGIN_KEY in metadata;

/** A registration over HTTP is known by this alone, whatever its cluster. */
export const endpointOf = ({ ip, port }: NewInstance): string => `${ip}:${port}`;

export function serviceText({ namespace, group, name }: ServiceName): string {
  return `${namespace}/${group}/${name}`;
}

/** Some routes of version 1 read the group only from the service's name. */
export function serviceFields({ namespace, group, name }: ServiceName, version: 1 | 3): Fields {
  return {
    namespaceId: namespace,
    groupName: group,
    serviceName: version === 1 ? `${group}@@${name}` : name,
  };
}

/** Each service of a namespace, with a text that changes when its counts of instances do. */
export async function servicesOf(site: Site, namespace: string): Promise<Map<ServiceKey, string>> {
  const place = site.hasV3 ? "GET /v3/admin/ns/service/list" : "GET /v1/ns/catalog/services";
  const fields = { namespaceId: namespace, withInstances: false, pageNo: 1, pageSize: ONE_PAGE };
  const answer = await site.call<Record<string, ServiceSummary[] | undefined> | undefined>(place, fields);
  const services = answer?.pageItems ?? answer?.serviceList;
  if (!services) throw site.noList(place);
  return new Map(
    services.map(({ name, groupName: group, ipCount, healthyInstanceCount }) => [
      serviceKey({ namespace, group, name }),
      `${healthyInstanceCount}/${ipCount}`,
    ]),
  );
}

async function unlessAbsent<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    // Nacos 1.x says so with status 500, and 2.x with 404.
    if (error instanceof AdminError && (error.isNotFound || / is not found!/.test(error.message)))
      return undefined;
    throw error;
  }
}

async function rawService(site: Site, service: ServiceName): Promise<RawService> {
  if (site.hasV3) return site.call("GET /v3/admin/ns/service", serviceFields(service, 3));
  const raw = await site.call<{ service: RawService; clusters: RawCluster[] }>(
    "GET /v1/ns/catalog/service",
    serviceFields(service, 1),
  );
  return { ...raw.service, clusterMap: Object.fromEntries(raw.clusters.map((one) => [one.name, one])) };
}

export async function describeService(
  site: Site,
  service: ServiceName,
): Promise<ServiceDescription | undefined> {
  const raw = await unlessAbsent(rawService(site, service));
  if (!raw) return undefined;
  const clusters = Object.entries(raw.clusterMap ?? {}).map(
    ([name, cluster]): [string, ClusterDescription] => [
      name,
      {
        healthChecker: cluster.healthChecker,
        checkPort: cluster.healthyCheckPort ?? cluster.defaultCheckPort,
        useInstancePort4Check: cluster.useInstancePortForCheck ?? cluster.useIPPort4Check,
        metadata: cluster.metadata ?? {},
      },
    ],
  );
  return {
    protectThreshold: raw.protectThreshold,
    metadata: raw.metadata ?? {},
    selectorType: raw.selector?.type ?? "none",
    ephemeral: raw.ephemeral ?? undefined,
    clusters: new Map(clusters),
  };
}

/** As an operator sees them: disabled ones too, and with overrides laid on. */
export async function allInstances(
  site: Site,
  service: ServiceName,
  described: ServiceDescription | undefined,
): Promise<Instance[]> {
  const ofCluster = async (clusterName: string): Promise<NewInstance[]> => {
    if (site.hasV3)
      return site.call("GET /v3/admin/ns/instance/list", { ...serviceFields(service, 3), clusterName });
    const fields = { ...serviceFields(service, 1), clusterName, pageNo: 1, pageSize: ONE_PAGE };
    return (await site.call<{ list: NewInstance[] }>("GET /v1/ns/catalog/instances", fields)).list;
  };
  const lists = await Promise.all(
    [...(described?.clusters.keys() ?? [])].map((name) => unlessAbsent(ofCluster(name))),
  );
  return lists.flatMap((list) => list ?? []).map(instanceOf);
}

/** As a consumer sees them. Muster answers this without a leader. */
export async function listedInstances(site: Site, service: ServiceName): Promise<Instance[]> {
  if (site.isNacos3)
    return (await allInstances(site, service, await describeService(site, service))).filter(
      (one) => one.enabled,
    );
  const { hosts } = await site.call<{ hosts: NewInstance[] }>(
    "GET /v1/ns/instance/list",
    serviceFields(service, 1),
  );
  return hosts.map(instanceOf);
}

function instanceCall(
  site: Site,
  service: ServiceName,
  { ip, port, clusterName }: NewInstance,
): [string, Fields] {
  const path = site.isNacos3 ? "/v3/client/ns/instance" : "/v1/ns/instance";
  return [path, { ...serviceFields(service, site.isNacos3 ? 3 : 1), ip, port, clusterName, ephemeral: true }];
}

/** It belongs to its `ip:port` and not to a connection, so it outlives whoever registered it. */
export async function registerBeating(
  site: Site,
  service: ServiceName,
  instance: NewInstance,
): Promise<void> {
  const [path, fields] = instanceCall(site, service, instance);
  await site.call(`POST ${path}`, {
    ...fields,
    weight: instance.weight,
    metadata: JSON.stringify(instance.metadata),
  });
}

/** Leaves alone an instance at that address which a connection has registered. */
export async function deregisterBeating(
  site: Site,
  service: ServiceName,
  instance: NewInstance,
): Promise<void> {
  const [path, fields] = instanceCall(site, service, instance);
  await site.call(`DELETE ${path}`, fields);
}

/** A light beat, which cannot bring back an instance or change one. Returns whether it is still registered. */
export async function beat(site: Site, service: ServiceName, instance: NewInstance): Promise<boolean> {
  const [path, fields] = instanceCall(site, service, instance);
  if (!site.isNacos3)
    return (await site.call<{ code: number }>(`PUT ${path}/beat`, fields)).code !== BEAT_UNKNOWN.v1;
  try {
    await site.call(`POST ${path}`, { ...fields, heartBeat: true });
    return true;
  } catch (error) {
    if (error instanceof AdminError && error.code === BEAT_UNKNOWN.v3) return false;
    throw error;
  }
}
