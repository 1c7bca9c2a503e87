import {
  type ConfigFilter,
  type ConfigKey,
  type ConfigSummary,
  configName,
  type Page,
  type Revision,
  type Version,
  versionNamed,
} from "../model/config.js";
import { DEFAULT_NAMESPACE, type Namespace } from "../model/namespace.js";
import { containsInOrder, wildcardMatcher } from "../model/wildcard.js";
import { contentOf, type Head, type RevisionRow, type RowReader, revisionAt } from "./rows.js";
import type { FrozenTables } from "./tables.js";

/** A long read. It yields after each row, so that whoever runs it can let other work in. */
export type Scan<Result> = Generator<undefined, Result>;

export interface PageRange {
  offset: number;
  limit: number;
}

export function summaryOf(key: ConfigKey, head: Head, version: Version): ConfigSummary {
  return { ...configName(key), ...version, id: head.id, created: head.created };
}

export function publicRevision({ bytes: _bytes, ownsContent: _owns, ...revision }: RevisionRow): Revision {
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

/** Configs that match, ordered by group and then data id. It counts no further than `countTo`. */
export function* search(
  rows: FrozenTables,
  filter: ConfigFilter,
  { offset, limit }: PageRange,
  countTo = Number.POSITIVE_INFINITY,
): Scan<Page<ConfigSummary>> {
  const { wildcards, appName, tags, types, content } = filter;
  const groupMatches = nameMatcher(filter.group, wildcards);
  const dataIdMatches = nameMatcher(filter.dataId, wildcards);
  const pieces = content ? (wildcards ? content.split("*") : [content]).map((text) => Buffer.from(text)) : [];
  const versionMatches = (version: Version): boolean =>
    (!appName || version.details.appName === appName) &&
    (!tags?.length || tags.some((tag) => version.details.tags?.includes(tag))) &&
    (!types?.length || types.includes(version.type)) &&
    (pieces.length === 0 || containsInOrder<Buffer>(contentOf(rows, version), pieces));

  const page: Page<ConfigSummary> = { totalCount: 0, items: [] };
  const prefix = keyPrefix(filter);
  for (const key of rows.keys("heads", prefix)) {
    if (!key.startsWith(prefix) || page.totalCount >= countTo) break;
    yield;
    const { group, dataId } = configName(key);
    if (!groupMatches(group) || !dataIdMatches(dataId)) continue;
    const head = rows.get("heads", key) as Head;
    const main = versionNamed(head.versions);
    if (!main || !versionMatches(main)) continue;
    if (page.totalCount++ >= offset && page.items.length < limit) page.items.push(summaryOf(key, head, main));
  }
  return page;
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
