import assert from "node:assert";
import { Calls } from "./calls.js";

const KEYS = 6;

/** Keeps, for each key, the last write and a digest of all before it. Any slip in applying changes the digest. */
class LedgerMachine {
  rows = new Map();
  #onApplied;

  constructor(onApplied) {
    this.#onApplied = onApplied;
  }

  apply({ id, key }, index) {
    const digest = (Math.imul(this.rows.get(key)?.digest ?? 0, 31) + id) | 0;
    const row = { key, id, index, digest };
    this.rows.set(key, row);
    this.#onApplied(row);
    return row;
  }

  snapshot() {
    return [...this.rows.values()].values();
  }

  restore() {
    const rows = new Map();
    return {
      add: (row) => rows.set(row.key, row),
      finish: () => {
        this.rows = rows;
      },
    };
  }
}

/** The same, with a store of its own that is written some time after the log. */
class StoredLedgerMachine extends LedgerMachine {
  #files;
  #later;
  #index;

  constructor(onApplied, files, later) {
    super(onApplied);
    this.#files = files;
    this.#later = later;
    this.#index = files.ledger?.index ?? 0;
    this.rows = new Map(files.ledger?.rows);
    this.store = { openedAtIndex: this.#index, sync: (index, done) => this.#writeBehind(index, done) };
  }

  apply(command, index) {
    const row = super.apply(command, index);
    this.#writeBehind(index);
    return row;
  }

  restore(index) {
    const { add, finish } = super.restore();
    return {
      add,
      drain: this.#later,
      finish: () => {
        finish();
        this.#writeBehind(index);
      },
    };
  }

  #writeBehind(index, done) {
    this.#index = Math.max(this.#index, index);
    this.#later(() => {
      this.#files.ledger = { index: this.#index, rows: [...this.rows] };
      done?.();
    });
  }
}

/** Writes and reads two plain machines, and checks that together they behave as one copy would. */
export class Ledger {
  #cluster;
  #writes = [];
  #calls;
  /** The latest index of each key that any client has been shown. */
  #shown = new Map();

  constructor(cluster) {
    this.#cluster = cluster;
    this.#calls = new Calls(cluster);
  }

  start(node) {
    const onApplied = (row) => this.#onApplied(node, row);
    const later = (task) => node.threads.state.clock.after(this.#cluster.chance.spread(1, 300), task);
    return {
      naming: new LedgerMachine(onApplied),
      config: new StoredLedgerMachine(onApplied, node.files, later),
    };
  }

  act(node) {
    const { chance } = this.#cluster;
    const thread = chance.odds(0.8) ? "acceptor" : "state";
    if (chance.odds(0.4)) this.read(node, chance.below(KEYS), thread);
    else
      for (let left = chance.pick([1, 1, 2, 4]); left > 0; left--)
        this.write(node, chance.below(KEYS), thread);
  }

  /** Even keys live in the machine that is in memory, odd ones in the one with a store. */
  write(node, key, thread = "acceptor", padding = undefined) {
    const write = { id: this.#writes.length, key, row: undefined, outcome: undefined };
    this.#writes.push(write);
    this.#calls.submit(node.threads[thread], machineOf(key), { id: write.id, key, padding }, (outcome) => {
      write.outcome = outcome;
      if (outcome.ok) {
        assert.deepEqual(outcome.value, write.row, `write ${write.id} was given another's result`);
        assert(
          this.rowOn(node, key).index >= write.row.index,
          `write ${write.id} was answered before it was applied`,
        );
        this.#show(write.row);
      } else {
        assert(!write.row || !wasRefused(write), `write ${write.id} was applied, and then refused`);
      }
    });
    return write;
  }

  read(node, key, thread = "acceptor") {
    const read = { outcome: undefined };
    const floor = this.#shown.get(key) ?? 0;
    this.#calls.whenCurrent(node.threads[thread], (outcome) => {
      const row = this.rowOn(node, key);
      read.outcome = outcome.ok ? { ok: true, value: row } : outcome;
      if (!outcome.ok) return;
      assert((row?.index ?? 0) >= floor, `${node.name} read key ${key} from before entry ${floor}`);
      if (row) this.#show(row);
    });
    return read;
  }

  rowOn(node, key) {
    return node.machines[machineOf(key)].rows.get(key);
  }

  verify() {
    const members = this.#calls.finish((leader) => this.write(leader, 0));
    const latest = new Map();
    for (const { key, row } of this.#writes)
      if (row && row.index > (latest.get(key)?.index ?? 0)) latest.set(key, row);
    for (const node of members) {
      for (const [key, row] of latest)
        assert.deepEqual(this.rowOn(node, key), row, `${node.name} differs at key ${key}`);
    }
  }

  #show({ key, index }) {
    this.#shown.set(key, Math.max(index, this.#shown.get(key) ?? 0));
  }

  #onApplied(node, row) {
    const write = this.#writes[row.id];
    assert(!wasRefused(write), `write ${row.id} was refused, and then applied`);
    write.row ??= row;
    assert(
      write.row.index === row.index,
      `write ${row.id} was applied at both ${write.row.index} and ${row.index}`,
    );
    assert(write.row.digest === row.digest, `${node.name} reached another state at entry ${row.index}`);
  }
}

function machineOf(key) {
  return key % 2 === 0 ? "naming" : "config";
}

function wasRefused({ outcome }) {
  return outcome?.ok === false && outcome.failure.code !== "outcome-unknown";
}
