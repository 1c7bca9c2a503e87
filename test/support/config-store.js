import { pack, unpack } from "msgpackr";
import { CONFIG_TABLES } from "#src/model/config-store.js";

const noTables = () => Object.fromEntries(CONFIG_TABLES.map((table) => [table, new Map()]));

function write(tables, rows) {
  for (const [table, key, value] of rows) {
    if (value === undefined) tables[table].delete(key);
    else tables[table].set(key, pack(value));
  }
}

function read(tables, table, key) {
  const row = tables[table].get(key);
  return row && unpack(row);
}

/** What a config store has on disk. It outlives the stores opened on it, as a file outlives a crash. */
export function emptyConfigDisk() {
  return { index: 0, tables: noTables() };
}

/** A `ConfigStore` whose commits take `delayMs()` on the given clock. */
export class MemoryConfigStore {
  openViews = 0;
  #closed = false;

  constructor(clock, disk = emptyConfigDisk(), delayMs = () => 5) {
    this.disk = disk;
    this.openedAtIndex = disk.index;
    this.later = (task) => clock.after(delayMs(), () => this.#closed || task());
  }

  get(table, key) {
    return read(this.disk.tables, table, key);
  }

  view() {
    const tables = Object.fromEntries(
      CONFIG_TABLES.map((table) => [table, new Map(this.disk.tables[table])]),
    );
    let released = false;
    this.openViews++;
    return {
      get: (table, key) => read(tables, table, key),
      keys: (table, from) =>
        [...tables[table].keys()]
          .filter((key) => from === undefined || key >= from)
          .sort((a, b) => (a < b ? -1 : 1)),
      release: () => {
        if (!released) this.openViews--;
        released = true;
      },
    };
  }

  commit(rows, index, done) {
    const { tables } = this.disk;
    this.later(() => {
      write(tables, rows);
      if (tables === this.disk.tables) this.disk.index = index;
      done();
    });
  }

  replace(index) {
    const tables = noTables();
    return {
      add: (row) => write(tables, [row]),
      drain: (done) => this.later(done),
      finish: () => Object.assign(this.disk, { tables, index }),
    };
  }

  /** Commits under way are lost. */
  close() {
    this.#closed = true;
  }
}
