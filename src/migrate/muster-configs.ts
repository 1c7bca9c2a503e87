import { type ConfigKey, type ConfigName, configName, type GrayRule, grayName } from "../model/config.js";
import type { Site } from "./site.js";
import { type ConfigBody, configFields, type GrayBody, type RawConfig } from "./site-configs.js";

/* Muster's own routes for many configs at once, and for gray versions of every kind. */

export const BATCH_CONFIGS = 256;

export interface Described extends RawConfig {
  md5: string;
  grays: { rule: GrayRule; md5: string; encryptedDataKey: string }[];
}

export interface Write {
  name: ConfigName;
  body: ConfigBody;
  /** Of the config that it may replace. Without one, it is written only where there is none. */
  casMd5: string | undefined;
}

/** In the order of the keys, with null for one that does not exist. Large contents are always left out. */
export function describeConfigs(
  site: Site,
  keys: ConfigKey[],
  withContent: boolean,
): Promise<(Described | null)[]> {
  const json = keys.map((key) => configFields(site, configName(key)));
  return site.call("POST /v3/muster/config/describe", { withContent }, { json });
}

/** All or none. */
export async function publishBatch(site: Site, writes: Write[]): Promise<void> {
  const json = writes.map(({ name, body, casMd5 }) => ({
    ...configFields(site, name),
    // An empty field clears what the replaced config had.
    ...(casMd5 ? { ...body, casMd5 } : Object.fromEntries(Object.entries(body).filter(([, value]) => value))),
    ifAbsent: !casMd5,
  }));
  await site.call("POST /v3/muster/config/batch", {}, { json });
}

export async function readGray(site: Site, name: ConfigName, rule: GrayRule): Promise<GrayBody> {
  const fields = { ...configFields(site, name), grayName: grayName(rule) };
  const { content, encryptedDataKey } = await site.call<GrayBody>("GET /v3/muster/config/gray", fields);
  return { rule, content, encryptedDataKey };
}

export async function publishGray(site: Site, name: ConfigName, type: string, gray: GrayBody): Promise<void> {
  const { rule, ...body } = gray;
  const fields = { ...configFields(site, name), ...body, type };
  if (rule.kind === "labels") {
    const labels = rule.labels.map((pair) => pair.join("=")).join();
    await site.call("POST /v3/muster/config/gray", { ...fields, name: rule.name, labels });
  } else {
    // A beta for no address must not go without its list, and so to everybody.
    const audience = rule.kind === "tag" ? { tag: rule.tag } : { betaIps: `${rule.ips.join()},` };
    await site.call("POST /v3/admin/cs/config", { ...fields, ...audience });
  }
}
