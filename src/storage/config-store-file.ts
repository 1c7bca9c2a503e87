import { rmSync, statSync } from "node:fs";
import { crc32 } from "node:zlib";
import { type Database, open, type RootDatabase, type Transaction } from "lmdb";
import { Packr, RESERVE_START_SPACE } from "msgpackr";
import { slicesOf } from "../base/slices.js";
import {
  CONFIG_TABLES,
  type Row,
  type RowKey,
  type StoreView,
  type TableName,
} from "../model/config-store.js";
import { freeBytesAt } from "./local-file-system.js";
import { canWrite } from "./quota.js";

const CHECKSUM_BYTES = 4;
/** Address space, not memory or disk. LMDB grows it when needed, but each growth maps the file again. */
const MAP_BYTES = 16 * 2 ** 30;
/** Enough for most commits. One that needs more fails, and leaves less than this. */
const COMMIT_ROOM_BYTES = 4 * 2 ** 20;
const TRIAL = "-trial";
const STAMP_TABLE = "stamp";
/** MDB_PAGE_NOTFOUND, MDB_CORRUPTED and MDB_PROBLEM. */
const DAMAGE_CODES: unknown[] = [-30797, -30796, -30779];

/** Written in the same transaction as the rows that it describes. */
export interface Stamp {
  formatVersion: number;
  index: number;
}

type AnyTable = TableName | typeof STAMP_TABLE;
type EncodedRow = [table: AnyTable, key: RowKey, row: Buffer | undefined];

const packr = new Packr({ useRecords: false });

/** Covers the key, so that a row reached through a damaged key is caught too. */
function checksum(key: RowKey, row: Buffer): number {
  return crc32(row.subarray(CHECKSUM_BYTES), typeof key === "number" ? key >>> 0 : crc32(key));
}

function encode([table, key, value]: [AnyTable, RowKey, unknown]): EncodedRow {
  if (value === undefined) return [table, key, undefined];
  const row = packr.pack(value, RESERVE_START_SPACE | CHECKSUM_BYTES);
  row.writeUInt32LE(checksum(key, row));
  return [table, key, row];
}

export function removeStoreFile(path: string): void {
  for (const suffix of ["", "-lock", TRIAL]) rmSync(path + suffix, { force: true });
}

/** One LMDB file of tables whose rows carry checksums, as LMDB has none of its own. */
export class ConfigStoreFile {
  private readonly root: RootDatabase;
  private readonly tables: Record<AnyTable, Database<Buffer, RowKey>>;
  private readonly openViews = new Set<StoreView>();
  private lackedRoom = false;
  private closing: Promise<void> | undefined;
  private afterLastView: (() => void) | undefined;

  /** `vet` runs before any page but the header is read, and may throw. */
  constructor(
    readonly path: string,
    private readonly damaged: (reason: string) => never,
    vet?: (looksCutShort: boolean) => void,
  ) {
    // Without overlapping syncs, a commit is on disk when it is reported.
    // Batching by turns makes a promise that nobody can catch, whose failure would stop the node.
    this.root = open(path, {
      noSubdir: true,
      overlappingSync: false,
      eventTurnBatching: false,
      mapSize: MAP_BYTES,
    });
    try {
      const { lastPageNumber, pageSize } = this.root.getStats() as {
        lastPageNumber: number;
        pageSize: number;
      };
      // No proof, as LMDB does not write the last pages if it frees them in the commit that took them.
      vet?.(statSync(path).size < (lastPageNumber + 1) * pageSize);
      this.tables = Object.fromEntries(
        [STAMP_TABLE, ...CONFIG_TABLES].map((name) => [name, this.root.openDB({ name, encoding: "binary" })]),
      ) as Record<AnyTable, Database<Buffer, RowKey>>;
    } catch (error) {
      void this.root.close();
      throw error;
    }
  }

  get hasRoom(): boolean {
    return freeBytesAt(this.path) >= COMMIT_ROOM_BYTES;
  }

  stamp(): Stamp | undefined {
    return this.get(STAMP_TABLE, 0) as Stamp | undefined;
  }

  get(table: AnyTable, key: RowKey, transaction?: Transaction): unknown {
    let row: Buffer | undefined;
    try {
      row = this.tables[table].get(key, transaction && { transaction });
    } catch (error) {
      this.failed(error);
    }
    if (!row) return undefined;
    if (row.length < CHECKSUM_BYTES || row.readUInt32LE(0) !== checksum(key, row)) {
      this.damaged(`a row of table "${table}" fails its checksum`);
    }
    return packr.unpack(row.subarray(CHECKSUM_BYTES));
  }

  view(): StoreView {
    const transaction = this.root.useReadTransaction();
    const view: StoreView = {
      get: (table: TableName, key: RowKey): unknown => this.get(table, key, transaction),
      keys: (table: TableName, start?: RowKey): Iterable<RowKey> => this.keys(table, start, transaction),
      release: (): void => {
        if (!this.openViews.delete(view)) return;
        transaction.done();
        if (this.openViews.size === 0) this.afterLastView?.();
      },
    };
    this.openViews.add(view);
    return view;
  }

  /**
   * The rows are encoded here, a slice in each turn, and written by a thread of LMDB's own.
   * False, with nothing written, if there is no room.
   */
  async commit(rows: Row[], stamp: Stamp | undefined): Promise<boolean> {
    if (!this.hasRoom) return false;
    const isWithinQuota = (): Promise<boolean> => canWrite(this.path + TRIAL, COMMIT_ROOM_BYTES);
    if (this.lackedRoom && (!(await isWithinQuota()) || this.closing)) return false;
    const encoded: EncodedRow[] = [];
    const bytesOf = ([, , value]: Row): number => (value instanceof Uint8Array ? value.length : 0);
    for await (const slice of slicesOf(rows, bytesOf)) encoded.push(...slice.map(encode));
    if (this.closing) return false;
    try {
      await this.root.batch(() => this.write(encoded, stamp));
      this.lackedRoom = false;
    } catch (error) {
      // LMDB reports a write that was cut short as EIO, so the error does not tell.
      const cause = (error as { commitError?: Promise<never> }).commitError?.catch((found: unknown) => found);
      this.lackedRoom = !(await isWithinQuota());
      if (!this.lackedRoom) throw (await cause) ?? error;
    }
    if (!this.closing) this.root.resetReadTxn();
    return !this.lackedRoom;
  }

  commitNow(rows: Row[], stamp: Stamp): void {
    this.root.transactionSync(() => this.write(rows.map(encode), stamp));
  }

  async close(): Promise<void> {
    this.afterLastView = undefined;
    for (const view of this.openViews) view.release();
    this.closing ??= this.root.close();
    await this.closing;
  }

  /** Waits for its readers first. */
  async discard(): Promise<void> {
    if (this.openViews.size > 0) {
      await new Promise<void>((resolve) => {
        this.afterLastView = resolve;
      });
    }
    await this.close();
    removeStoreFile(this.path);
  }

  /** lmdb takes some ruined pages for the end of a table, and a snapshot would then lack the rest. */
  private *keys(table: TableName, start: RowKey | undefined, transaction: Transaction): Generator<RowKey> {
    let reached: RowKey | undefined;
    let last: RowKey | undefined;
    try {
      for (reached of this.tables[table].getKeys({ start, transaction })) yield reached;
      [last] = this.tables[table].getKeys({ reverse: true, limit: 1, transaction });
    } catch (error) {
      this.failed(error);
    }
    const isPastEnd = reached === undefined && start !== undefined && (last as RowKey) < start;
    if (reached !== last && !isPastEnd) this.damaged(`table "${table}" breaks off before its last row`);
  }

  private failed(error: unknown): never {
    const { code, message } = error as Error & { code?: number };
    if (DAMAGE_CODES.includes(code)) this.damaged(message);
    throw error;
  }

  private write(rows: EncodedRow[], stamp: Stamp | undefined): void {
    for (const [table, key, row] of stamp ? [...rows, encode([STAMP_TABLE, 0, stamp])] : rows) {
      if (row) this.tables[table].put(key, row);
      else this.tables[table].remove(key);
    }
  }
}
