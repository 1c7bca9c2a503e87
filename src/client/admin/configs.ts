import type { GrayRule, Page } from "../../model/config.js";
import { NO_VERSION } from "../../model/config-commands.js";
import type { ConfigAudience } from "../../model/console-views.js";
import { AdminError, type AdminHttp, allowAbsence, jsonBody } from "./http.js";
import { allPages, onePage, type PageRequest } from "./pages.js";

const CONFIG = "/v3/admin/cs/config";
const OURS = "/v3/muster/config";
const HISTORY = "/v3/admin/cs/history";

export interface ConfigId {
  namespaceId: string;
  groupName: string;
  dataId: string;
}

export interface ConfigSummary extends ConfigId {
  id: number;
  md5: string;
  type: string;
  appName: string;
  modifyTime: number;
}

export interface ConfigDetail extends ConfigSummary {
  content: string;
  desc: string | null;
  /** Joined by commas. */
  configTags: string | null;
  /** Empty unless an SDK has encrypted the content. */
  encryptedDataKey: string;
}

export interface GraySummary extends Omit<ConfigDetail, "content"> {
  grayName: string;
  rule: GrayRule;
}

/** In the names and in `configDetail`, which is looked for in the content, `*` stands for any text. */
export interface ConfigQuery extends PageRequest {
  namespaceId: string;
  groupName?: string;
  dataId?: string;
  appName?: string;
  configTags?: string;
  type?: string;
  configDetail?: string;
  /** A search may stop at this many matches, which is then its `totalCount`. The page is whole all the same. */
  countTo?: number;
}

/** What becomes of a config that exists already. */
export type TransferPolicy = "abort" | "skip" | "overwrite";

export interface TransferReport {
  succCount: number;
  skipData?: { group: string; dataId: string }[];
  failData?: { group: string; dataId: string; reason: string }[];
  unrecognizedData?: { itemName: string; reason: string }[];
}

/** One change. It holds what was there before, unless it created the config. */
export interface HistoryRecord extends ConfigSummary {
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
  /** Refuses the publish if the version exists. */
  ifAbsent?: boolean | undefined;
  /** Each of these three stays as it is unless given. An empty one is cleared. */
  desc?: string | undefined;
  appName?: string | undefined;
  configTags?: string | undefined;
}

/** A version as the caller last saw it, or null if there was none. */
type Seen = { md5: string } | null;

function md5Of(seen: Seen | undefined): string | undefined {
  return seen === null ? NO_VERSION : seen?.md5;
}

/** The API sends ids as text. */
function withNumericId<Shown extends { id: number }>(record: Shown): Shown {
  return { ...record, id: Number(record.id) };
}

function withNumericIds<Shown extends { id: number }>(page: Page<Shown>): Page<Shown> {
  return { ...page, items: page.items.map(withNumericId) };
}

export class ConfigsAdmin {
  constructor(private readonly http: AdminHttp) {}

  /** Of every group. */
  async list(namespaceId: string): Promise<ConfigSummary[]> {
    return (await allPages<ConfigSummary>(this.http, `GET ${CONFIG}/list`, { namespaceId })).map(
      withNumericId,
    );
  }

  async search(query: ConfigQuery): Promise<Page<ConfigSummary>> {
    return withNumericIds(await onePage(this.http, `GET ${CONFIG}/list`, { ...query }));
  }

  async get(config: ConfigId): Promise<ConfigDetail> {
    return withNumericId(await this.http.call(`GET ${CONFIG}`, { ...config }));
  }

  /** As `get`, but undefined if there is none. */
  find(config: ConfigId): Promise<ConfigDetail | undefined> {
    return this.get(config).catch(allowAbsence);
  }

  async publish(config: ConfigId, publication: Publication): Promise<void> {
    await this.http.call(`POST ${CONFIG}`, { ...config, ...publication });
  }

  /** Refused as a conflict if the config exists. */
  async create(config: ConfigId, publication: Publication): Promise<void> {
    await this.http.call(`POST ${OURS}/batch`, {}, jsonBody([{ ...config, ...publication, ifAbsent: true }]));
  }

  async removeAll(ids: readonly number[]): Promise<void> {
    await this.http.call(`DELETE ${CONFIG}/batch`, { ids: ids.join(",") });
  }

  async remove(config: ConfigId): Promise<void> {
    await this.http.call(`DELETE ${CONFIG}`, { ...config });
  }

  /** Newest first. */
  async history(config: ConfigId): Promise<HistoryRecord[]> {
    return (await allPages<HistoryRecord>(this.http, `GET ${HISTORY}/list`, { ...config })).map(
      withNumericId,
    );
  }

  async record(
    config: ConfigId,
    id: number,
  ): Promise<HistoryRecord & { content: string; encryptedDataKey?: string }> {
    return withNumericId(await this.http.call(`GET ${HISTORY}`, { ...config, nid: id }));
  }

  async historyPage(config: ConfigId, page: PageRequest): Promise<Page<HistoryRecord>> {
    return withNumericIds(await onePage(this.http, `GET ${HISTORY}/list`, { ...config, ...page }));
  }

  /** The contents on both sides of one record. A side on which there was no config is empty. */
  async change({ groupName, ...rest }: ConfigId, id: number): Promise<{ before: string; after: string }> {
    const { originalContent, updatedContent } = await this.http.call<{
      originalContent: string;
      updatedContent: string;
    }>("GET /v2/cs/history/detail", { ...rest, group: groupName, nid: id });
    return { before: originalContent, after: updatedContent };
  }

  /** Restores what a record replaced, or what it wrote. Refused as a conflict if the version is no longer `seen`. */
  async rollBack(config: ConfigId, id: number, to: "before" | "after", seen?: Seen): Promise<void> {
    await this.http.call(`POST ${OURS}/rollback`, { ...config, nid: id, to, replaces: md5Of(seen) });
  }

  listeners(config: ConfigId, page: PageRequest): Promise<ConfigAudience> {
    return this.http.call(`GET ${OURS}/listeners`, { ...config, ...page });
  }

  /** In the order in which they are tried. */
  async grays(config: ConfigId): Promise<GraySummary[]> {
    return (await this.http.call<GraySummary[]>(`GET ${OURS}/gray/list`, { ...config })).map(withNumericId);
  }

  async gray(config: ConfigId, grayName: string): Promise<GraySummary & { content: string }> {
    return withNumericId(await this.http.call(`GET ${OURS}/gray`, { ...config, grayName }));
  }

  /** `casMd5` and `ifAbsent` are about the gray version of the same name. */
  async publishGray(config: ConfigId, rule: GrayRule, publication: Publication): Promise<void> {
    const fields = { ...config, ...publication };
    if (rule.kind === "labels") {
      const labels = rule.labels.map((pair) => pair.join("=")).join(",");
      await this.http.call(`POST ${OURS}/gray`, { ...fields, name: rule.name, labels });
      return;
    }
    const audience = rule.kind === "ips" ? rule.ips.join(",") : rule.tag;
    // The node would take a blank one for no rule, and release the content to everybody.
    if (audience.trim() === "") throw new AdminError("a gray version needs an address or a tag");
    await this.http.call(`POST ${CONFIG}`, {
      ...fields,
      [rule.kind === "ips" ? "betaIps" : "tag"]: audience,
    });
  }

  /** Refused as a conflict if either version is no longer as `seen`. */
  async promoteGray(config: ConfigId, grayName: string, seen?: { main: Seen; gray: Seen }): Promise<void> {
    await this.http.call(`POST ${OURS}/gray/promote`, {
      ...config,
      grayName,
      replaces: md5Of(seen?.main),
      grayMd5: md5Of(seen?.gray),
    });
  }

  async removeGray(config: ConfigId, grayName: string): Promise<void> {
    await this.http.call(`DELETE ${OURS}/gray`, { ...config, grayName });
  }

  /** A zip archive of the configs with these ids, or without any of the whole namespace. */
  exportArchive(namespaceId: string, ids: readonly number[] = []): Promise<Blob> {
    return this.http.download(`GET ${CONFIG}/export`, { namespaceId, ids: ids.join(",") });
  }

  importArchive(namespaceId: string, archive: Blob, policy: TransferPolicy): Promise<TransferReport> {
    const upload = new FormData();
    upload.set("file", archive, "configs.zip");
    return this.http.call(`POST ${CONFIG}/import`, { namespaceId, policy }, upload);
  }

  clone(
    copies: readonly { configId: number; targetGroupName: string; targetDataId: string }[],
    namespaceId: string,
    policy: TransferPolicy,
  ): Promise<TransferReport> {
    return this.http.call(`POST ${CONFIG}/clone`, { namespaceId, policy }, jsonBody(copies));
  }
}
