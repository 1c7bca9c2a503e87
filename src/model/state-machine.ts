export type MachineName = "naming" | "config" | "access";

/**
 * Replicated state, changed only by entries of the one Raft log. Commands, results and snapshot
 * records are plain data that msgpackr can carry.
 */
export interface StateMachine<Command = unknown, Result = unknown, SnapshotRecord = unknown> {
  /** Never throws and never varies: time, ids and hashes ride in the command, and a refusal is a result. */
  apply(command: Command, index: number): Result;
  /**
   * The state as of this call. It is read a little at a time while later entries are applied,
   * which must not show in it. A reader that gives up calls `return`.
   */
  snapshot(): Iterator<SnapshotRecord>;
  /** Builds the state as of an index. Until `finish`, the old state is the one served. */
  restore(index: number): Restoration<SnapshotRecord>;
}

export interface Restoration<SnapshotRecord> {
  add(record: SnapshotRecord): void;
  finish(): void;
}
