import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ServerError } from "../base/errors.js";
import type {
  ConfigStore,
  Row,
  RowKey,
  StoreReplacement,
  StoreView,
  TableName,
} from "../model/config-store.js";
import { ConfigStoreFile, removeStoreFile, type Stamp } from "./config-store-file.js";
import { CHECK_PERIOD_MS, isOutOfSpace } from "./free-space.js";
import { LocalFileSystem, PRIVATE_DIRECTORY_MODE } from "./local-file-system.js";

const FORMAT_VERSION = 1;
const FILE_NAME = /^(\d+)\.mdb$/;
const DAMAGE_MARK = "damaged";
/** Counts the runs in a row that opened the store and did not close it. */
const RUNS_MARK = "unclosed";
/** One crash may have any cause, and the start after it should be quick. Damage makes them repeat. */
const CRASHES_BEFORE_CHECK = 2;
const CHECK_PROGRAM = fileURLToPath(new URL("./config-store-check.js", import.meta.url));
const WAY_BACK =
  "In a cluster, move the data directory away and start the node empty: it copies the state from the others. " +
  "On a single node, restore a backup";

function readThrough(path: string): void {
  // The node's own options, such as a debugger's port, are not meant for the check.
  const env = { ...process.env, NODE_OPTIONS: "" };
  const { error, status, signal, stdout, stderr } = spawnSync(process.execPath, [CHECK_PROGRAM, path], {
    env,
    encoding: "utf8",
  });
  if (error) throw error;
  if (signal) throw new Error(`reading it ends a process with ${signal}`);
  if (status !== 0) throw new Error(stdout || (/^\w*Error: (.*)/m.exec(stderr)?.[1] ?? stderr));
}

/** The count only decides on an extra check, so a full disk may lose it. */
function countRuns(mark: string, count: number): void {
  try {
    writeFileSync(mark, String(count));
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
  }
}

function stampAt(index: number): Stamp {
  return { formatVersion: FORMAT_VERSION, index };
}

/**
 * Keeps the tables in one numbered file. A replacement is built in the next, and counts only once
 * it is stamped, so a crash leaves either the old rows or the new.
 */
export class LmdbConfigStore implements ConfigStore {
  readonly openedAtIndex: number;
  private file: ConfigStoreFile;
  private replacement: ConfigStoreFile | undefined;
  /** Replaced files that somebody still reads. */
  private readonly retired = new Set<ConfigStoreFile>();
  private lastNumber: number;
  private closed = false;

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
    new LocalFileSystem(dirname(directory)).sync();
    const mark = join(directory, DAMAGE_MARK);
    if (existsSync(mark)) throw new ServerError("cannot-start", readFileSync(mark, "utf8"));
    const numbers = readdirSync(directory)
      .flatMap((name) => FILE_NAME.exec(name)?.[1] ?? [])
      .map(Number)
      .sort((a, b) => b - a);
    this.lastNumber = numbers[0] ?? 1;
    const runsMark = join(directory, RUNS_MARK);
    const crashes = existsSync(runsMark) ? Number(readFileSync(runsMark, "utf8")) || 0 : 0;
    const isSuspect = crashes >= CRASHES_BEFORE_CHECK;
    countRuns(runsMark, crashes + 1);
    this.file = this.openNewestComplete(numbers, isSuspect);
    if (isSuspect) countRuns(runsMark, 1);
    const stamp = this.file.stamp() ?? stampAt(0);
    if (stamp.formatVersion !== FORMAT_VERSION) {
      void this.file.close();
      const formats = `format ${stamp.formatVersion}, and this release reads format ${FORMAT_VERSION}`;
      throw new ServerError("cannot-start", `${this.file.path} has ${formats}`);
    }
    this.openedAtIndex = stamp.index;
    for (const path of numbers.map((number) => this.pathOf(number))) {
      if (path !== this.file.path) removeStoreFile(path);
    }
  }

  get(table: TableName, key: RowKey): unknown {
    return this.file.get(table, key);
  }

  view(): StoreView {
    return this.file.view();
  }

  commit(rows: Row[], index: number, done: () => void): void {
    this.write(this.file, rows, stampAt(index), done);
  }

  replace(index: number): StoreReplacement {
    if (this.replacement) this.retire(this.replacement);
    const file = this.openFile(++this.lastNumber);
    this.replacement = file;
    const rows: Row[] = [];
    return {
      add: (row: Row): void => void rows.push(row),
      drain: (done: () => void): void => this.write(file, rows.splice(0), undefined, done),
      finish: (): void => {
        file.commitNow(rows, stampAt(index));
        this.retire(this.file);
        this.file = file;
        this.replacement = undefined;
      },
    };
  }

  /** Rows not yet committed are left to the log. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.file, this.replacement, ...this.retired].map((file) => file?.close()));
    rmSync(join(this.directory, RUNS_MARK), { force: true });
  }

  private write(file: ConfigStoreFile, rows: Row[], stamp: Stamp | undefined, done: () => void): void {
    if (this.closed || (file !== this.file && file !== this.replacement)) return;
    // A node that exited instead would replay its log into the same commit at every start.
    const retry = (): void =>
      void setTimeout(() => this.write(file, rows, stamp, done), CHECK_PERIOD_MS).unref();
    // A failure goes unhandled, which stops the node. The log still has every change.
    void file.commit(rows, stamp).then((fitted) => (fitted ? this.closed || done() : retry()));
  }

  /** The oldest file is the fallback: it has no stamp if nothing was ever committed. */
  private openNewestComplete(newestFirst: number[], isSuspect: boolean): ConfigStoreFile {
    for (const number of newestFirst.slice(0, -1)) {
      const file = this.openFile(number, isSuspect);
      if (file.stamp()) return file;
      void file.close();
    }
    return this.openFile(newestFirst.at(-1) ?? 1, isSuspect);
  }

  private openFile(number: number, isSuspect = false): ConfigStoreFile {
    const path = this.pathOf(number);
    const damaged = (reason: string): never => {
      // Damage shows only when its row is read. Without the mark, the node would start and fail again and again.
      const message = `${path} is damaged: ${reason}. ${WAY_BACK}`;
      writeFileSync(join(this.directory, DAMAGE_MARK), message, { flush: true });
      throw new Error(message);
    };
    let file: ConfigStoreFile;
    try {
      file = new ConfigStoreFile(path, damaged, (looksCutShort) => {
        if (looksCutShort || isSuspect) readThrough(path);
      });
    } catch (cause) {
      const message = `${path} cannot be opened: ${(cause as Error).message}. If it is damaged: ${WAY_BACK}`;
      throw new ServerError("cannot-start", message, { cause });
    }
    new LocalFileSystem(this.directory).sync();
    return file;
  }

  private pathOf(number: number): string {
    return join(this.directory, `${number}.mdb`);
  }

  private retire(file: ConfigStoreFile): void {
    this.retired.add(file);
    void file.discard().then(() => this.retired.delete(file));
  }
}
