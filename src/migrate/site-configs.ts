import { hash } from "node:crypto";
import { AdminError, allowAbsence, type Fields } from "../client/admin/http.js";
import { CONFIG_TYPES, type ConfigKey, type ConfigName, configKey, type GrayRule } from "../model/config.js";
import { canonicalNamespace, DEFAULT_NAMESPACE } from "../model/namespace.js";
import type { Site } from "./site.js";

/* A site's configs, through whichever routes its version has. */

/** A main version, under the names of version 3. What is not set is "". */
export interface ConfigBody {
  content: string;
  encryptedDataKey: string;
  type: string;
  appName: string;
  desc: string;
  configTags: string;
  use: string;
  effect: string;
  schema: string;
}

export interface GrayBody extends Pick<ConfigBody, "content" | "encryptedDataKey"> {
  rule: GrayRule;
}

export type RawConfig = { [Field in keyof ConfigBody | "md5"]?: string | null };

interface Listed extends RawConfig {
  tenant?: string;
  namespaceId?: string;
  group?: string;
  groupName: string;
  dataId: string;
}

interface HistoryItem extends RawConfig {
  id: string | number;
  /** Nacos 3 lists only that it is of a gray version, and gives the name with the whole record. */
  publishType?: string | null;
  grayName?: string | null;
}

/** Before version 3 a page holds the contents too, and each page costs the database a scan up to it. */
const PAGE_SIZE = { withContents: 2000, without: 10_000 };
const HISTORY_PAGE_SIZE = 500;
const RECENT_VERSIONS = 20;

export const md5Of = (content: string): string => hash("md5", content);

export function configText({ namespace, group, dataId }: ConfigName): string {
  return `${namespace}/${group}/${dataId}`;
}

/** Before Nacos 3, the configs of the default namespace are found only under "". */
export function tenantOf(site: Site, namespace: string): string {
  return namespace === DEFAULT_NAMESPACE && !site.hasV3 ? "" : namespace;
}

export function configFields(site: Site, { namespace, group, dataId }: ConfigName): Fields {
  return site.hasV3
    ? { namespaceId: namespace, groupName: group, dataId }
    : { tenant: tenantOf(site, namespace), group, dataId };
}

/** Nacos's encryption plugin hands out the plain text beside the key, and a client would decrypt that again. */
function contentIn({ content, md5, encryptedDataKey }: RawConfig): Omit<GrayBody, "rule"> {
  if (encryptedDataKey && md5 && md5 !== md5Of(content ?? ""))
    throw new AdminError("the server decrypts it when it is read; publish it again with an SDK", 200);
  return { content: content ?? "", encryptedDataKey: encryptedDataKey ?? "" };
}

/** In the form in which Muster stores it, so that a copy equals its original. */
export function bodyOf(raw: RawConfig): ConfigBody {
  const free = (text: string | null | undefined): string => (text ?? "").replace(/^\ufeff+/, "");
  const tags = (raw.configTags ?? "").split(",").map((tag) => tag.trim());
  return {
    ...contentIn(raw),
    type: CONFIG_TYPES.find((type) => type === raw.type?.toLowerCase()) ?? "text",
    appName: free(raw.appName),
    desc: free(raw.desc),
    configTags: [...new Set(tags)].filter(Boolean).sort().join(),
    use: free(raw.use),
    effect: free(raw.effect),
    schema: free(raw.schema),
  };
}

function listConfigs<Key, Kept>(
  site: Site,
  search: "accurate" | "blur",
  tenant: string,
  keep: (listed: Listed) => [Key, Kept],
): Promise<Map<Key, Kept>> {
  const all = { search, dataId: "" };
  return site.hasV3
    ? site.list(
        "GET /v3/admin/cs/config/list",
        { ...all, namespaceId: tenant, groupName: "" },
        PAGE_SIZE.without,
        keep,
      )
    : site.list("GET /v1/cs/configs", { ...all, tenant, group: "" }, PAGE_SIZE.withContents, keep);
}

/** The MD5 of each config of a namespace. It is "" where the server's list does not tell. */
export function configsOf(
  site: Site,
  namespace: string,
  tenant: string = tenantOf(site, namespace),
): Promise<Map<ConfigKey, string>> {
  return listConfigs(site, "accurate", tenant, ({ group, groupName, dataId, md5, content }) => [
    configKey({ namespace, group: group ?? groupName, dataId }),
    md5 ?? (content ? md5Of(content) : ""),
  ]);
}

/** A client may publish to a namespace that nobody created. Only a search of Nacos with a wildcard shows those. */
export async function namespacesWithConfigs(site: Site): Promise<Set<string>> {
  const namespaces = await listConfigs(site, "blur", "*", (listed) => {
    const { tenant = listed.namespaceId ?? "", group = listed.groupName, dataId } = listed;
    return [configKey({ namespace: tenant, group, dataId }), canonicalNamespace(tenant)];
  });
  return new Set(namespaces.values());
}

async function find<Raw>(site: Site, place: string, fields: Fields): Promise<Raw | undefined> {
  return (await site.call<Raw | null>(place, fields).catch(allowAbsence)) ?? undefined;
}

/** From the database, and not from the copy that Nacos serves to clients, which lags. */
export async function readConfig(site: Site, name: ConfigName): Promise<ConfigBody | undefined> {
  const fields = configFields(site, name);
  const raw = await (site.hasV3
    ? find<RawConfig>(site, "GET /v3/admin/cs/config", fields)
    : find<RawConfig>(site, "GET /v1/cs/configs", { ...fields, show: "all" }));
  return raw && bodyOf(raw);
}

/** With `casMd5`, it is refused if the config has another. Nacos 1.x knows no such condition. */
export async function publishConfig(
  site: Site,
  name: ConfigName,
  body: ConfigBody,
  casMd5?: string,
): Promise<void> {
  const { configTags, ...rest } = body;
  await site.call(
    site.hasV3 ? "POST /v3/admin/cs/config" : "POST /v1/cs/configs",
    { ...configFields(site, name), ...rest, [site.hasV3 ? "configTags" : "config_tags"]: configTags },
    { headers: casMd5 ? { casMd5 } : {} },
  );
}

export async function removeConfig(site: Site, name: ConfigName): Promise<void> {
  await site.call(
    site.hasV3 ? "DELETE /v3/admin/cs/config" : "DELETE /v1/cs/configs",
    configFields(site, name),
  );
}

function historyList(site: Site, name: ConfigName): [place: string, fields: Fields] {
  const fields = { ...configFields(site, name), search: "accurate" };
  return [site.hasV3 ? "GET /v3/admin/cs/history/list" : "GET /v1/cs/history", fields];
}

function historyRecord(site: Site, name: ConfigName, { id: nid }: HistoryItem): Promise<HistoryItem> {
  const place = site.hasV3 ? "GET /v3/admin/cs/history" : "GET /v1/cs/history";
  return site.call(place, { ...configFields(site, name), nid });
}

const isOfGray = ({ grayName, publishType }: HistoryItem): boolean => !!grayName || publishType === "gray";

/** Whether one of the config's last few main versions had this MD5. */
export async function hasHad(site: Site, name: ConfigName, md5: string): Promise<boolean> {
  const { pageItems } = await site.page<HistoryItem>(...historyList(site, name), RECENT_VERSIONS, 1);
  for (const item of pageItems) {
    if (isOfGray(item)) continue;
    if ((item.md5 || md5Of((await historyRecord(site, name, item))?.content ?? "")) === md5) return true;
  }
  return false;
}

async function betaOf(site: Site, name: ConfigName): Promise<GrayBody[]> {
  const raw = await find<RawConfig & { betaIps?: string; grayRule: string }>(
    site,
    site.hasV3 ? "GET /v3/admin/cs/config/beta" : "GET /v1/cs/configs",
    { ...configFields(site, name), beta: true },
  );
  if (!raw) return [];
  const list: string = raw.betaIps ?? JSON.parse(raw.grayRule).expr;
  const ips = list.split(",").map((ip) => ip.trim());
  return [{ ...contentIn(raw), rule: { kind: "ips", ips: ips.filter(Boolean) } }];
}

async function taggedVersion(
  site: Site,
  { namespace, group, dataId }: ConfigName,
  tag: string,
): Promise<GrayBody[]> {
  const answer = await site.send("GET /v1/cs/configs", {
    tenant: tenantOf(site, namespace),
    group,
    dataId,
    tag,
  });
  // A client that is in the beta is given that, whatever tag it asks for.
  if (answer.status === 404 || answer.headers.isbeta) return [];
  if (answer.status !== 200) throw site.refusal(answer);
  const { "content-md5": md5, "encrypted-data-key": encryptedDataKey } = answer.headers as Record<
    string,
    string
  >;
  return [{ ...contentIn({ content: answer.text, md5, encryptedDataKey }), rule: { kind: "tag", tag } }];
}

/** No route of Nacos lists a config's tagged versions. From 2.5 on, its history names them. */
export async function nacosGraysOf(
  site: Site,
  name: ConfigName,
  knownTags: readonly string[],
): Promise<GrayBody[]> {
  const tags = new Set(knownTags);
  if (site.isSince("2.5")) {
    const history = await site.list(...historyList(site, name), HISTORY_PAGE_SIZE, (item: HistoryItem) => [
      item.id,
      item,
    ]);
    for (const item of [...history.values()].filter(isOfGray)) {
      const { grayName } = item.grayName ? item : await historyRecord(site, name, item);
      if (grayName?.startsWith("tag_")) tags.add(grayName.slice("tag_".length));
    }
  }
  const grays = await betaOf(site, name);
  for (const tag of tags) grays.push(...(await taggedVersion(site, name, tag)));
  return grays;
}
