import type { Clock, Timer } from "../base/clock.js";
import {
  CONFIG_TABLES,
  type ConfigStore,
  type Row,
  type RowKey,
  type StoreReplacement,
  type StoreView,
  type TableName,
} from "../model/config-store.js";
import type { KeyOf, RowReader, ValueOf } from "./rows.js";

const COMMIT_DELAY_MS = 250;
const COMMIT_BYTES = 8 * 2 ** 20;
/** What any row is taken to weigh. It also bounds how many rows one commit has to encode. */
const ROW_BYTES = 1024;

const REMOVED = null;

/** Rows that the store may not have yet. */
class Changes {
  readonly tables = Object.fromEntries(CONFIG_TABLES.map((table) => [table, new Map()])) as Record<
    TableName,
    Map<RowKey, unknown>
  >;
  readonly awaitingCommit: (() => void)[] = [];
  bytes = 0;

  rows(): Row[] {
    const rows: Row[] = [];
    for (const table of CONFIG_TABLES) {
      for (const [key, value] of this.tables[table]) rows.push([table, key, value ?? undefined]);
    }
    return rows;
  }
}

/** The tables at one moment, for a reader that takes many turns. */
export class FrozenTables implements RowReader {
  private readonly changes = new Changes();

  constructor(
    private readonly view: StoreView,
    oldestFirst: Changes[],
  ) {
    for (const { tables } of oldestFirst) {
      for (const table of CONFIG_TABLES) {
        for (const [key, value] of tables[table]) this.changes.tables[table].set(key, value);
      }
    }
  }

  get<Table extends TableName>(table: Table, key: KeyOf<Table>): ValueOf<Table> | undefined {
    const changed = this.changes.tables[table].get(key);
    return ((changed === undefined ? this.view.get(table, key) : changed) ?? undefined) as ValueOf<Table>;
  }

  /** In ascending order. */
  *keys<Table extends TableName>(table: Table, from?: KeyOf<Table>): Generator<KeyOf<Table>> {
    const changed = this.changes.tables[table];
    const descending = [...changed.keys()]
      .filter((key) => changed.get(key) !== REMOVED && (from === undefined || key >= from))
      .sort((a, b) => (a < b ? 1 : -1));
    for (const key of this.view.keys(table, from)) {
      while (descending.length > 0 && (descending.at(-1) as RowKey) < key) {
        yield descending.pop() as KeyOf<Table>;
      }
      if (!changed.has(key)) yield key as KeyOf<Table>;
    }
    yield* descending.reverse() as KeyOf<Table>[];
  }
}

/**
 * The store as applied entries have left it. Changes show at once and are committed later, many
 * together, with the index of the last entry among them. The log makes them durable meanwhile,
 * and its cap on entries not yet compacted bounds what waits here.
 */
export class Tables implements RowReader {
  private recent = new Changes();
  private committing: Changes | undefined;
  private timer: Timer | undefined;
  private completeToIndex: number;

  constructor(
    private readonly store: ConfigStore,
    private readonly clock: Clock,
  ) {
    this.completeToIndex = store.openedAtIndex;
  }

  get openedAtIndex(): number {
    return this.store.openedAtIndex;
  }

  get backlogBytes(): number {
    return this.recent.bytes + (this.committing?.bytes ?? 0);
  }

  get<Table extends TableName>(table: Table, key: KeyOf<Table>): ValueOf<Table> | undefined {
    let value = this.recent.tables[table].get(key);
    if (value === undefined) value = this.committing?.tables[table].get(key);
    if (value === undefined) value = this.store.get(table, key);
    return (value ?? undefined) as ValueOf<Table> | undefined;
  }

  put<Table extends TableName>(table: Table, key: KeyOf<Table>, value: ValueOf<Table>, extraBytes = 0): void {
    this.change(table, key, value);
    this.recent.bytes += extraBytes;
  }

  remove<Table extends TableName>(table: Table, key: KeyOf<Table>): void {
    this.change(table, key, REMOVED);
  }

  /** Marks the end of an entry's changes. A commit never holds part of an entry. */
  applied(index: number): void {
    this.completeToIndex = index;
    this.commitWhenDue();
  }

  /** Calls back once the store is durably complete up to an index that has been applied. */
  sync(index: number, done: () => void): void {
    this.completeToIndex = Math.max(this.completeToIndex, index);
    this.recent.awaitingCommit.push(done);
    this.commitWhenDue();
  }

  /** Runs a reader on the tables as they are now. It must be read to its end, or told to `return`. */
  scan<Item, Result>(read: (frozen: FrozenTables) => Iterator<Item, Result>): Iterator<Item, Result> {
    const view = this.store.view();
    const reader = read(
      new FrozenTables(view, this.committing ? [this.committing, this.recent] : [this.recent]),
    );
    return {
      next(): IteratorResult<Item, Result> {
        const step = reader.next();
        if (step.done) view.release();
        return step;
      },
      return(value: Result): IteratorResult<Item, Result> {
        reader.return?.(value);
        view.release();
        return { done: true, value };
      },
    };
  }

  replace(index: number): StoreReplacement {
    const replacement = this.store.replace(index);
    return {
      add: (row: Row): void => replacement.add(row),
      drain: (done: () => void): void => replacement.drain(done),
      finish: (): void => {
        replacement.finish();
        const waiting = [...(this.committing?.awaitingCommit ?? []), ...this.recent.awaitingCommit];
        this.committing = undefined;
        this.takeRecent();
        this.completeToIndex = index;
        for (const done of waiting) this.clock.defer(done);
      },
    };
  }

  private change(table: TableName, key: RowKey, value: unknown): void {
    const rows = this.recent.tables[table];
    const countBefore = rows.size;
    rows.set(key, value);
    this.recent.bytes += (rows.size - countBefore) * ROW_BYTES;
  }

  private commitWhenDue(): void {
    if (this.committing) return;
    if (this.recent.bytes >= COMMIT_BYTES || this.recent.awaitingCommit.length > 0) this.commit();
    else if (this.recent.bytes > 0) this.timer ??= this.clock.after(COMMIT_DELAY_MS, () => this.commit());
  }

  private commit(): void {
    const changes = this.takeRecent();
    this.committing = changes;
    this.store.commit(changes.rows(), this.completeToIndex, () => {
      // A snapshot was installed meanwhile.
      if (this.committing !== changes) return;
      this.committing = undefined;
      this.commitWhenDue();
      for (const done of changes.awaitingCommit) done();
    });
  }

  private takeRecent(): Changes {
    const changes = this.recent;
    this.recent = new Changes();
    this.timer?.cancel();
    this.timer = undefined;
    return changes;
  }
}
