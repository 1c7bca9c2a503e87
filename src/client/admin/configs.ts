import { AdminError, type AdminHttp } from "./http.js";
import { allPages } from "./pages.js";

const CONFIG = "/v3/admin/cs/config";
const HISTORY = "/v3/admin/cs/history";

export interface ConfigId {
  namespaceId: string;
  groupName: string;
  dataId: string;
}

export interface ConfigSummary extends ConfigId {
  md5: string;
  type: string;
  modifyTime: number;
}

/** One change. It holds what was there before, unless it created the config. */
export interface HistoryRecord extends ConfigSummary {
  id: number;
  /** Inserted, updated or deleted. */
  opType: "I" | "U" | "D";
  /** Empty for the main version. */
  grayName: string;
  srcUser: string | null;
  srcIp: string;
}

export interface Publication {
  content: string;
  type?: string | undefined;
  /** For a content that an SDK has encrypted. */
  encryptedDataKey?: string | undefined;
  /** Refuses the publish if the config exists with another md5. */
  casMd5?: string | undefined;
}

export class ConfigsAdmin {
  constructor(private readonly http: AdminHttp) {}

  /** Of every group. */
  list(namespaceId: string): Promise<ConfigSummary[]> {
    return allPages(this.http, `GET ${CONFIG}/list`, { namespaceId });
  }

  get(config: ConfigId): Promise<ConfigSummary & { content: string }> {
    return this.http.call(`GET ${CONFIG}`, { ...config });
  }

  /** As `get`, but undefined if there is none. */
  async find(config: ConfigId): Promise<(ConfigSummary & { content: string }) | undefined> {
    try {
      return await this.get(config);
    } catch (error) {
      if (error instanceof AdminError && error.isNotFound) return undefined;
      throw error;
    }
  }

  async publish(config: ConfigId, publication: Publication): Promise<void> {
    await this.http.call(`POST ${CONFIG}`, { ...config, ...publication });
  }

  async remove(config: ConfigId): Promise<void> {
    await this.http.call(`DELETE ${CONFIG}`, { ...config });
  }

  /** Newest first. */
  history(config: ConfigId): Promise<HistoryRecord[]> {
    return allPages(this.http, `GET ${HISTORY}/list`, { ...config });
  }

  record(
    config: ConfigId,
    id: number,
  ): Promise<HistoryRecord & { content: string; encryptedDataKey?: string }> {
    return this.http.call(`GET ${HISTORY}`, { ...config, nid: id });
  }
}
