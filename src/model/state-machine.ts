/** A machine's place in this list is written in log entries and snapshots: only ever append to it. */
export const MACHINE_NAMES = ["naming", "config", "access", "switches"] as const;
export type MachineName = (typeof MACHINE_NAMES)[number];

/**
 * Replicated state, changed only by entries of the one Raft log. Commands, results and snapshot
 * records are plain data that msgpackr can carry: no Map, Set or class.
 */
export interface StateMachine<Command = unknown, Result = unknown, SnapshotRecord = unknown> {
  /**
   * Never throws and never varies: time, ids and hashes ride in the command, and a refusal is a
   * result. Each command has an index of its own, the same on every node, and indexes only grow.
   */
  apply(command: Command, index: number): Result;
  /**
   * The state as of this call (so not a bare generator, whose body starts at the first `next`). It
   * is read a little at a time while later entries are applied, which must not show in it. Several
   * may be open at once. A reader that gives up calls `return`, always before a `restore`.
   */
  snapshot(): Iterator<SnapshotRecord>;
  /** Builds the state as of an index. Nothing is applied meanwhile, and the old state is the one served. */
  restore(index: number): Restoration<SnapshotRecord>;
  /**
   * Present if the machine keeps its own state on disk. The node's routine snapshots then leave it
   * out, and `snapshot` is called only to feed another node or a backup.
   */
  readonly store?: MachineStore;
}

/** A store written behind the log. Each of its commits holds the index of the last command in it. */
export interface MachineStore {
  /** The index that the store held when it was opened, or 0. Commands up to it are not applied again. */
  readonly openedAtIndex: number;
  /**
   * Calls back once a crash would leave the store at this index or later. The index may be past the
   * machine's last command, and must be recorded all the same. The log is compacted only after this,
   * and writes are refused while it is long, which bounds what a slow store has queued.
   */
  sync(index: number, done: () => void): void;
}

/** A crash before the new state is on disk must leave a store's index below the restored one. */
export interface Restoration<SnapshotRecord> {
  add(record: SnapshotRecord): void;
  /** Called after each chunk of records (128 KiB or so), the last included. No more come until `done`. */
  drain?(done: () => void): void;
  /** Serves the new state from now on, and tells whoever watches what changed. */
  finish(): void;
}

export type Machines = Partial<Record<MachineName, StateMachine>>;
