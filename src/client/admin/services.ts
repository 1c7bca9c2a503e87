import type { Instance, InstanceAddress } from "../instances.js";
import type { AdminHttp } from "./http.js";
import { allPages } from "./pages.js";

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
}

export interface ServiceSettings {
  protectThreshold?: number;
  metadata?: Record<string, string>;
}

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

  describe(service: ServiceId): Promise<ServiceId & Required<ServiceSettings> & { ephemeral: boolean }> {
    return this.http.call(`GET ${SERVICE}`, { ...service });
  }

  async create(service: ServiceId, settings: ServiceSettings = {}): Promise<void> {
    await this.http.call(`POST ${SERVICE}`, { ...service, ...settings, ...asText(settings) });
  }

  async update(service: ServiceId, settings: ServiceSettings): Promise<void> {
    await this.http.call(`PUT ${SERVICE}`, { ...service, ...settings, ...asText(settings) });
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
}
