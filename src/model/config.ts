import type { Grant } from "./access-grants.js";

export const MAX_CONTENT_BYTES = 10 * 2 ** 20;
export const MAX_GRAY_VERSIONS = 10;

export const CONFIG_TYPES = ["properties", "xml", "json", "text", "html", "yaml", "toml", "unset"] as const;
export type ConfigType = (typeof CONFIG_TYPES)[number];

export interface ConfigName {
  namespace: string;
  group: string;
  dataId: string;
}

/** `namespace+group+dataId`. No name may hold a "+", and it sorts before all that a name may hold. */
export type ConfigKey = string;

export function configKey({ namespace, group, dataId }: ConfigName): ConfigKey {
  return `${namespace}+${group}+${dataId}`;
}

export function configName(key: ConfigKey): ConfigName {
  // A search does this for every key, and `split` takes several times as long.
  const first = key.indexOf("+");
  const second = key.indexOf("+", first + 1);
  return {
    namespace: key.slice(0, first),
    group: key.slice(first + 1, second),
    dataId: key.slice(second + 1),
  };
}

/** Who made a change, from where and when. */
export interface Origin {
  user: string;
  ip: string;
  timeMs: number;
}

/** What describes a config to people. A field that was never set is absent. */
export interface ConfigDetails {
  appName?: string;
  description?: string;
  tags?: string[];
  use?: string;
  effect?: string;
  schema?: string;
}

export type GrayRule =
  | { kind: "ips"; ips: string[] }
  | { kind: "tag"; tag: string }
  /** Matches a connection that has every one of these labels. */
  | { kind: "labels"; name: string; labels: [string, string][] };

/** A config has one gray version of each name. The first two spellings are Nacos's. */
export function grayName(rule: GrayRule): string {
  if (rule.kind === "ips") return "beta";
  return rule.kind === "tag" ? `tag_${rule.tag}` : `label_${rule.name}`;
}

/** One content of a config, with all that was published beside it. */
export interface Version {
  /** Versions with the same bytes may share it. */
  contentId: number;
  contentBytes: number;
  md5: string;
  type: ConfigType;
  /** The key with which the publisher encrypted the content, or "". */
  encryptedDataKey: string;
  details: ConfigDetails;
  modifiedMs: number;
  /** Absent on the main version. */
  gray?: GrayRule;
}

/** What it takes to serve a version, once its content is at hand. */
export type ServedVersion = Omit<Version, "details">;

/** What gray rules know of a client. */
export interface Audience {
  ip: string;
  tag: string;
  labels: ReadonlyMap<string, string>;
}

function admits(rule: GrayRule, { ip, tag, labels }: Audience): boolean {
  if (rule.kind === "ips") return rule.ips.includes(ip);
  if (rule.kind === "tag") return rule.tag === tag;
  // SDKs put "app_" before the labels that an application sets.
  return rule.labels.every(([key, value]) => (labels.get(`app_${key}`) ?? labels.get(key)) === value);
}

/**
 * The version that a client is served, from a config's versions in order of precedence. Queries and
 * listeners both ask here: if they disagreed, an SDK would query and listen again without pause.
 */
export function servedVersion(
  versions: readonly ServedVersion[],
  audience: Audience,
): ServedVersion | undefined {
  return versions.find(({ gray }) => !gray || admits(gray, audience));
}

/** The gray version of that name, or without a name the main version. */
export function versionNamed<Named extends ServedVersion>(
  versions: readonly Named[],
  name?: string,
): Named | undefined {
  return versions.find(({ gray }) => (gray && grayName(gray)) === name);
}

/** One step in a config's history. A creation has no `before` and a removal no `after`. */
export interface Revision {
  id: number;
  configId: number;
  key: ConfigKey;
  origin: Origin;
  before?: Version;
  after?: Version;
}

/** One version of a config, as people see it. */
export interface ConfigItem extends ConfigName, Version {
  id: number;
  created: Origin;
  /** Present where it was asked for. */
  content?: string;
}

export interface RevisionWithContents extends Revision {
  contentBefore: string | undefined;
  contentAfter: string | undefined;
}

/** A client that listens to a config. */
export interface ConfigListening extends ConfigName {
  /** Absent for an HTTP long poll. */
  connectionId: string | undefined;
  ip: string;
  /** What the client last said it holds. */
  md5: string;
}

/** How much history is kept. The oldest goes first. */
export interface Retention {
  maxAgeMs: number;
  maxBytes: number;
  /** Keeps one busy config from pushing out the history of all the others. */
  maxBytesPerConfig: number;
}

export interface ConfigFilter {
  namespace: string;
  /** With `wildcards`, a "*" in these two stands for any text. */
  group?: string;
  dataId?: string;
  wildcards: boolean;
  appName?: string;
  /** Any one of them is enough. */
  tags?: string[];
  types?: ConfigType[];
  /** Looked for anywhere in the content. With `wildcards`, a "*" stands for any text. */
  content?: string;
  /** Only what these let their holder read. */
  grants?: readonly Grant[] | undefined;
}

export interface Page<Item> {
  totalCount: number;
  items: Item[];
}

export interface PageRange {
  offset: number;
  limit: number;
}
