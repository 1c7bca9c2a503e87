import { listing } from "../model/access.js";
import { allowsOf } from "../model/access-grants.js";
import {
  type ConfigFilter,
  type ConfigItem,
  type ConfigKey,
  configKey,
  configName,
  grayName,
  type Page,
  type PageRange,
  type Revision,
  type RevisionWithContents,
  type Version,
  versionNamed,
} from "../model/config.js";
import type { FuzzyName } from "../model/fuzzy.js";
import { DEFAULT_NAMESPACE, type Namespace } from "../model/namespace.js";
import { containsInOrder, wildcardMatcher } from "../model/wildcard.js";
import { freeTextBytes } from "./history.js";
import { CONFIGS_PER_MARK, type PageMarks } from "./page-marks.js";
import { contentOf, type Head, type RevisionRow, type RowReader, revisionAt } from "./rows.js";
import type { FrozenTables } from "./tables.js";

/** A long read. It yields after each row, so that whoever runs it can let other work in. */
export type Scan<Result> = Generator<undefined, Result>;

/** How much one call of `describe` reads, so that it never holds the thread for long. */
const DESCRIBE_BYTES = 2 * 2 ** 20;

function itemOf(
  rows: RowReader,
  key: ConfigKey,
  head: Head,
  version: Version,
  withContent: boolean,
): ConfigItem {
  // A second spread would make this several times slower.
  const item: ConfigItem = Object.assign(configName(key), version, { id: head.id, created: head.created });
  if (withContent) item.content = contentOf(rows, version).toString();
  return item;
}

/** The main versions of the first few configs, by key or id. One that has none gives undefined. */
export function describe(
  rows: RowReader,
  configs: (ConfigKey | number)[],
  withContent: boolean,
): (ConfigItem | undefined)[] {
  const items: (ConfigItem | undefined)[] = [];
  let bytes = 0;
  for (const config of configs) {
    const key = typeof config === "number" ? rows.get("keysById", config) : config;
    const head = key ? rows.get("heads", key) : undefined;
    const main = head && versionNamed(head.versions);
    const item = key && main ? itemOf(rows, key, head, main, withContent) : undefined;
    items.push(item);
    bytes += freeTextBytes(main) + (item?.content?.length ?? 0);
    if (bytes > DESCRIBE_BYTES) break;
  }
  return items;
}

/** In order of precedence. Only the one named comes with its content. */
export function grayItems(rows: RowReader, key: ConfigKey, contentOfName: string | undefined): ConfigItem[] {
  const head = rows.get("heads", key);
  return (head?.versions ?? []).flatMap((version) =>
    version.gray ? itemOf(rows, key, head as Head, version, grayName(version.gray) === contentOfName) : [],
  );
}

function publicRevision({ bytes: _bytes, ownsContent: _owns, ...revision }: RevisionRow): Revision {
  return revision;
}

/** Newest first. */
export function historyPage(rows: RowReader, key: ConfigKey, { offset, limit }: PageRange): Page<Revision> {
  const head = rows.get("heads", key);
  if (!head) return { totalCount: 0, items: [] };
  const items: Revision[] = [];
  for (let at = head.nextSequence - 1 - offset; at >= head.firstSequence && items.length < limit; at--) {
    items.push(publicRevision(revisionAt(rows, head, at)));
  }
  return { totalCount: head.nextSequence - head.firstSequence, items };
}

function* newestOfMainVersion(rows: RowReader, key: ConfigKey): Scan<RevisionRow | undefined> {
  const head = rows.get("heads", key);
  if (!head) return undefined;
  for (let at = head.nextSequence - 1; at >= head.firstSequence; at--) {
    const row = revisionAt(rows, head, at);
    if (!(row.before ?? row.after)?.gray) return row;
    yield;
  }
  return undefined;
}

/** Without an id, the newest revision of the config's main version. */
export function* revisionOf(
  rows: RowReader,
  key: ConfigKey,
  id: number | undefined,
): Scan<RevisionWithContents | undefined> {
  const row = id === undefined ? yield* newestOfMainVersion(rows, key) : rows.get("revisions", id);
  if (row?.key !== key) return undefined;
  const [contentBefore, contentAfter] = [row.before, row.after].map(
    (version) => version && contentOf(rows, version).toString(),
  );
  return { ...publicRevision(row), contentBefore, contentAfter };
}

function nameMatcher(pattern: string | undefined, wildcards: boolean): (name: string) => boolean {
  if (!pattern) return () => true;
  return wildcards ? wildcardMatcher(pattern) : (name): boolean => name === pattern;
}

/** What the key of every match starts with. */
function keyPrefix({ namespace, group, dataId, wildcards }: ConfigFilter): string {
  const fixedStart = (pattern = ""): string => (wildcards ? (pattern.split("*", 1)[0] as string) : pattern);
  if (!group || fixedStart(group) !== group) return `${namespace}+${fixedStart(group)}`;
  return `${namespace}+${group}+${fixedStart(dataId)}`;
}

/** A namespace keeps its count, so its heads are read only from the nearest mark, or from the end, up to the page. */
function* wholePage(
  rows: FrozenTables,
  namespace: string,
  { offset, limit }: PageRange,
  pageMarks: PageMarks | undefined,
): Scan<Page<ConfigKey>> {
  const totalCount = namespaceOf(rows, namespace).configCount;
  const end = Math.min(offset + limit, totalCount);
  const items: ConfigKey[] = [];
  if (offset >= end) return { totalCount, items };
  const prefix = `${namespace}+`;
  const marks = (totalCount > CONFIGS_PER_MARK && pageMarks?.of(namespace)) || [];
  const marksPassed = Math.min(marks.length, Math.floor(offset / CONFIGS_PER_MARK));
  const keys = rows.keys("heads", marks[marksPassed - 1] ?? prefix);
  const isListed = (key: ConfigKey): boolean => !!versionNamed((rows.get("heads", key) as Head).versions);
  let position = marksPassed * CONFIGS_PER_MARK;
  if (totalCount - offset >= end - position) {
    for (const key of keys) {
      yield;
      if (!isListed(key)) continue;
      if (position === (marks.length + 1) * CONFIGS_PER_MARK) marks.push(key);
      if (position >= offset) items.push(key);
      if (++position === end) break;
    }
    return { totalCount, items };
  }
  const rest: ConfigKey[] = [];
  for (const key of keys) {
    if (!key.startsWith(prefix)) break;
    rest.push(key);
    yield;
  }
  for (position = totalCount; position > offset; yield) {
    const key = rest.pop() as ConfigKey;
    if (isListed(key) && --position < end) items.push(key);
  }
  return { totalCount, items: items.reverse() };
}

/** Configs that match, ordered by group and then data id. Once the page is full, it may stop counting at `countTo`. */
export function* search(
  rows: FrozenTables,
  filter: ConfigFilter,
  { offset, limit }: PageRange,
  countTo = Number.POSITIVE_INFINITY,
  pageMarks?: PageMarks,
): Scan<Page<ConfigKey>> {
  const { wildcards, appName, tags, types, content } = filter;
  const allows = allowsOf(filter.grants);
  const readsAll = allows({ ...listing("config", filter.namespace), action: "read" });
  if (readsAll && !(filter.group || filter.dataId || appName || tags || types || content))
    return yield* wholePage(rows, filter.namespace, { offset, limit }, pageMarks);
  const groupMatches = nameMatcher(filter.group, wildcards);
  const dataIdMatches = nameMatcher(filter.dataId, wildcards);
  const pieces = content ? (wildcards ? content.split("*") : [content]).map((text) => Buffer.from(text)) : [];
  const versionMatches = (version: Version): boolean =>
    (!appName || version.details.appName === appName) &&
    (!tags?.length || tags.some((tag) => version.details.tags?.includes(tag))) &&
    (!types?.length || types.includes(version.type)) &&
    (pieces.length === 0 || containsInOrder<Buffer>(contentOf(rows, version), pieces));

  const page: Page<ConfigKey> = { totalCount: 0, items: [] };
  const enough = Math.max(countTo, offset + limit);
  const prefix = keyPrefix(filter);
  for (const key of rows.keys("heads", prefix)) {
    if (!key.startsWith(prefix) || page.totalCount >= enough) break;
    yield;
    const { namespace, group, dataId } = configName(key);
    if (!groupMatches(group) || !dataIdMatches(dataId)) continue;
    if (
      !readsAll &&
      !allows({ action: "read", resource: { kind: "config", namespace, group, name: dataId } })
    )
      continue;
    const main = versionNamed((rows.get("heads", key) as Head).versions);
    if (!main || !versionMatches(main)) continue;
    if (page.totalCount++ >= offset && page.items.length < limit) page.items.push(key);
  }
  return page;
}

export function* fuzzyMatches(
  rows: FrozenTables,
  { namespace, group, name }: FuzzyName,
  limit: number,
): Scan<FuzzyName[]> {
  const filter = { namespace, group, dataId: name, wildcards: true };
  const { items } = yield* search(rows, filter, { offset: 0, limit }, limit);
  return items.map(configName).map((found) => ({ namespace, group: found.group, name: found.dataId }));
}

export function* absentConfigs(rows: RowReader, names: FuzzyName[]): Scan<FuzzyName[]> {
  const absent: FuzzyName[] = [];
  for (const one of names) {
    const head = rows.get("heads", configKey({ ...one, dataId: one.name }));
    if (!head || !versionNamed(head.versions)) absent.push(one);
    yield;
  }
  return absent;
}

export function namespaceOf(rows: RowReader, id: string): Namespace {
  const row = rows.get("namespaces", id);
  const declared = id === DEFAULT_NAMESPACE || !!row?.label;
  return { id, name: id, description: "", ...row?.label, configCount: row?.configCount ?? 0, declared };
}

/** The default namespace first, then the rest by id. */
export function* listNamespaces(rows: FrozenTables): Scan<Namespace[]> {
  const namespaces = [namespaceOf(rows, DEFAULT_NAMESPACE)];
  for (const id of rows.keys("namespaces")) {
    if (id !== DEFAULT_NAMESPACE) namespaces.push(namespaceOf(rows, id));
    yield;
  }
  return namespaces;
}

export function* lapsedLocks(rows: FrozenTables, nowMs: number, limit: number): Scan<string[]> {
  const lockIds: string[] = [];
  for (const lockId of rows.keys("locks")) {
    if ((rows.get("locks", lockId) as number) <= nowMs && lockIds.push(lockId) === limit) break;
    yield;
  }
  return lockIds;
}
