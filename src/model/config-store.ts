export const CONFIG_TABLES = [
  "totals",
  "heads",
  "keysById",
  "contents",
  "revisions",
  "revisionIds",
  "namespaces",
  "locks",
] as const;
export type TableName = (typeof CONFIG_TABLES)[number];

/** A table's keys are all numbers or all ASCII text, so that they sort alike in memory and on disk. */
export type RowKey = string | number;

/** Its value is plain data. An undefined value removes the row. */
export type Row = [table: TableName, key: RowKey, value: unknown];

/** The store at one moment, whatever is committed afterwards. */
export interface StoreView {
  get(table: TableName, key: RowKey): unknown;
  /** In ascending order, from a key or from the first. */
  keys(table: TableName, from?: RowKey): Iterable<RowKey>;
  release(): void;
}

export interface StoreReplacement {
  add(row: Row): void;
  /** Calls back once the rows added so far have been written. */
  drain(done: () => void): void;
  /** Durably takes the place of the old rows, and of any commit still under way. */
  finish(): void;
}

/** Ordered tables off the JavaScript heap. */
export interface ConfigStore {
  /** The log index up to which the rows were complete when the store was opened; 0 if it was empty. */
  readonly openedAtIndex: number;
  get(table: TableName, key: RowKey): unknown;
  view(): StoreView;
  /** Writes the rows and the index all or none, and calls back in a later turn, once they are on disk. */
  commit(rows: Row[], index: number, done: () => void): void;
  /** Gives up any earlier replacement that has not finished. */
  replace(index: number): StoreReplacement;
}
