import type { ConfigKey, Origin, Retention, Revision, Version } from "../model/config.js";
import type { NamespaceLabel } from "../model/namespace.js";

/** All that is known of one config but its contents. It outlives a removal for as long as its history does. */
export interface Head {
  id: number;
  created: Origin;
  /** In order of precedence, so the main version, if there is one, is last. */
  versions: Version[];
  /** Its revisions are numbered from 0 as they are made. Those from `firstSequence` on are still kept. */
  firstSequence: number;
  nextSequence: number;
  historyBytes: number;
}

export interface RevisionRow extends Revision {
  /** What it counts for against the retention limits. */
  bytes: number;
  /**
   * Set on the revision that took a content out of use. A config's revisions are dropped oldest
   * first, so when this one goes, nothing refers to that content any more.
   */
  ownsContent: boolean;
}

export interface Totals {
  lastConfigId: number;
  lastRevisionId: number;
  /** No revision before this one is kept. */
  oldestRevisionId: number;
  configCount: number;
  historyBytes: number;
  retention: Retention;
}

export interface NamespaceRow {
  label?: NamespaceLabel;
  configCount: number;
}

/** The key and the value of each table. A value is never changed once it has been put. */
export interface Schema {
  totals: [0, Totals];
  heads: [ConfigKey, Head];
  keysById: [number, ConfigKey];
  contents: [number, Uint8Array];
  revisions: [number, RevisionRow];
  revisionIds: [`${number}:${number}`, number];
  namespaces: [string, NamespaceRow];
  /** When each lock lapses. */
  locks: [string, number];
}

export type KeyOf<Table extends keyof Schema> = Schema[Table][0];
export type ValueOf<Table extends keyof Schema> = Schema[Table][1];

export interface RowReader {
  get<Table extends keyof Schema>(table: Table, key: KeyOf<Table>): ValueOf<Table> | undefined;
}

/** Replicas must start from the same state, so no release may change these: a log entry does. */
const INITIAL_TOTALS: Totals = {
  lastConfigId: 0,
  lastRevisionId: 0,
  oldestRevisionId: 1,
  configCount: 0,
  historyBytes: 0,
  retention: { maxAgeMs: 30 * 24 * 3_600_000, maxBytes: 512 * 2 ** 20, maxBytesPerConfig: 64 * 2 ** 20 },
};

export function totalsOf(rows: RowReader): Totals {
  return rows.get("totals", 0) ?? INITIAL_TOTALS;
}

export function contentOf(rows: RowReader, version: Pick<Version, "contentId">): Buffer {
  const { buffer, byteOffset, byteLength } = rows.get("contents", version.contentId) as Uint8Array;
  return Buffer.from(buffer, byteOffset, byteLength);
}

export function revisionAt(rows: RowReader, head: Head, sequence: number): RevisionRow {
  return rows.get("revisions", rows.get("revisionIds", `${head.id}:${sequence}`) as number) as RevisionRow;
}
