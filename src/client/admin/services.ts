import type { Page } from "../../model/config.js";
import type { HostState, ServiceOverview } from "../../model/console-views.js";
import type { ClusterEdit } from "../../model/service-settings.js";
import type { Instance, InstanceAddress } from "../instances.js";
import type { AdminHttp } from "./http.js";
import { allPages, onePage, type PageRequest } from "./pages.js";

const SERVICE = "/v3/admin/ns/service";
const INSTANCE = "/v3/admin/ns/instance";

export interface ServiceId {
  namespaceId: string;
  groupName: string;
  serviceName: string;
}

export interface ServiceSummary {
  name: string;
  groupName: string;
  ipCount: number;
  healthyInstanceCount: number;
  clusterCount: number;
  /** "true" while so few instances are healthy that all are reported as healthy. */
  triggerFlag: string;
}

/** Names are looked for anywhere. `*` stands for any text, and `^` and `$` anchor. */
export interface ServiceQuery extends PageRequest {
  namespaceId: string;
  groupNameParam?: string;
  serviceNameParam?: string;
  ignoreEmptyService?: boolean;
  /** Only services with an unhealthy instance. */
  unhealthyOnly?: boolean;
}

export interface InstanceQuery extends PageRequest {
  /** A part of `ip:port`, or of a `key=value` of the metadata. */
  search?: string;
  clusterName?: string;
  state?: HostState | undefined;
}

export interface SubscriberSummary {
  ip: string;
  port: number;
  agent: string;
  appName: string;
}

export interface ServiceSettings {
  protectThreshold?: number;
  metadata?: Record<string, string>;
}

/** A text for each key to set, and null for each to remove. */
export type MetadataChanges = Record<string, string | null>;

export interface InstanceSettings {
  weight?: number;
  enabled?: boolean;
  metadata?: Record<string, string>;
}

function asText({ metadata }: { metadata?: object }): { metadata: string | undefined } {
  return { metadata: metadata && JSON.stringify(metadata) };
}

/** Services and their instances. */
export class ServicesAdmin {
  constructor(private readonly http: AdminHttp) {}

  /** Of every group. */
  list(namespaceId: string): Promise<ServiceSummary[]> {
    return allPages(this.http, `GET ${SERVICE}/list`, { namespaceId });
  }

  search(query: ServiceQuery): Promise<Page<ServiceSummary>> {
    return onePage(this.http, `GET ${SERVICE}/list`, { ...query });
  }

  overview(service: ServiceId, instances: InstanceQuery): Promise<ServiceOverview> {
    return this.http.call("GET /v3/muster/service", { ...service, ...instances });
  }

  subscribers(service: ServiceId, page: PageRequest): Promise<Page<SubscriberSummary>> {
    return onePage(this.http, `GET ${SERVICE}/subscribers`, { ...service, ...page });
  }

  describe(service: ServiceId): Promise<ServiceId & Required<ServiceSettings> & { ephemeral: boolean }> {
    return this.http.call(`GET ${SERVICE}`, { ...service });
  }

  async create(service: ServiceId, settings: ServiceSettings = {}): Promise<void> {
    await this.http.call(`POST ${SERVICE}`, { ...service, ...settings, ...asText(settings) });
  }

  async update(service: ServiceId, settings: ServiceSettings): Promise<void> {
    await this.http.call(`PUT ${SERVICE}`, { ...service, ...settings, ...asText(settings) });
  }

  /** Unlike `update`, it leaves the other entries of the metadata, whoever is changing them. */
  async edit(
    service: ServiceId,
    { protectThreshold, metadata }: { protectThreshold?: number; metadata?: MetadataChanges },
  ): Promise<void> {
    await this.http.call("PUT /v3/muster/service", {
      ...service,
      protectThreshold,
      metadataPatch: JSON.stringify(metadata),
    });
  }

  /** Refused while it has instances. */
  async remove(service: ServiceId): Promise<void> {
    await this.http.call(`DELETE ${SERVICE}`, { ...service });
  }

  /** Disabled and unhealthy ones too. */
  instances(service: ServiceId): Promise<Instance[]> {
    return this.http.call(`GET ${INSTANCE}/list`, { ...service });
  }

  async registerPersistent(
    service: ServiceId,
    address: InstanceAddress,
    settings: InstanceSettings = {},
  ): Promise<void> {
    await this.http.call(`POST ${INSTANCE}`, {
      ...service,
      ...address,
      ...settings,
      ...asText(settings),
      ephemeral: false,
    });
  }

  async deregisterPersistent(service: ServiceId, address: InstanceAddress): Promise<void> {
    await this.http.call(`DELETE ${INSTANCE}`, { ...service, ...address, ephemeral: false });
  }

  /** What is set here wins over what the provider registers. */
  async override(service: ServiceId, address: InstanceAddress, settings: InstanceSettings): Promise<void> {
    await this.http.call(`PUT ${INSTANCE}`, { ...service, ...address, ...settings, ...asText(settings) });
  }

  /** Adds keys to the instance's override, or takes keys out of it, and leaves the rest of it. */
  async editMetadata(
    service: ServiceId,
    address: InstanceAddress,
    mode: "merge" | "remove",
    metadata: Record<string, string>,
  ): Promise<void> {
    await this.http.call(`${mode === "merge" ? "PUT" : "DELETE"} ${INSTANCE}/metadata/batch`, {
      ...service,
      instances: JSON.stringify([address]),
      ...asText({ metadata }),
    });
  }

  /** For a persistent instance whose cluster has no check. */
  async setHealth(service: ServiceId, address: InstanceAddress, healthy: boolean): Promise<void> {
    await this.http.call("PUT /v3/admin/ns/health/instance", { ...service, ...address, healthy });
  }

  /** Unlike `setCluster`, it leaves what is not given. */
  async editCluster(
    service: ServiceId,
    clusterName: string,
    { check, metadata }: { check?: Omit<ClusterEdit, "name" | "metadataJson">; metadata?: MetadataChanges },
  ): Promise<void> {
    const named = check && {
      healthChecker: check.checker,
      checkPort: check.checkPort,
      useInstancePort4Check: check.useInstancePort,
    };
    await this.http.call("PUT /v3/muster/service/cluster", {
      ...service,
      clusterName,
      check: JSON.stringify(named),
      metadataPatch: JSON.stringify(metadata),
    });
  }

  async setCluster(service: ServiceId, cluster: ClusterEdit): Promise<void> {
    await this.http.call("PUT /v3/admin/ns/cluster", {
      ...service,
      clusterName: cluster.name,
      checkPort: cluster.checkPort,
      useInstancePort4Check: cluster.useInstancePort,
      healthChecker: JSON.stringify(cluster.checker),
      metadata: cluster.metadataJson,
    });
  }
}
