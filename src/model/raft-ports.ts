import type { Entry, HardState, SnapshotMeta } from "./raft.js";

/*
 * What consensus needs from the disk and the network. No call blocks or calls back before it returns.
 * There are no error paths: a failed write, sync or checksum stops the node.
 */

/** What start-up found. All of it is synced, and all but the snapshot's chunks is already checked. */
export interface Recovered {
  /** Absent in an empty directory. */
  state: HardState | undefined;
  snapshot: SnapshotMeta | undefined;
  /**
   * Consecutive. They may start before the snapshot's index, end before it or disagree with it, as
   * after a crash in mid-install: the reader sorts that out.
   */
  entries: Entry[];
}

/** Its parts take effect in the order of the fields. A crash may keep any prefix of them, or of the entries. */
export interface LogWrite {
  state?: HardState;
  /**
   * Discards every entry; the next one will have the index after this. A crash midway may leave a
   * prefix of the old entries, never a suffix.
   */
  restartAfter?: number;
  /** Consecutive. They replace whatever the log holds from the first one's index on. */
  entries: Entry[];
}

/** Used on the Raft thread. The log is never read back while the node runs: Raft keeps it in memory. */
export interface LogStore {
  /** Always accepts, as the caller bounds what is outstanding. Writes are synced, and answered, in order. */
  write(write: LogWrite, synced: () => void): void;
  /** Entries up to this index may go, oldest first, once the earlier writes are synced. The state stays. */
  compact(throughIndex: number): void;
}

/** Used on the state thread, which it must not stall. Holds one snapshot: opaque chunks, mostly small. */
export interface SnapshotStore {
  /** At most one is being written at a time. */
  create(meta: SnapshotMeta): SnapshotWriter;
  /** Reads the snapshot last committed. None is committed while a reader is open. */
  open(): SnapshotReader;
}

/** One call at a time, except that `abort` may come while an `append` is unanswered. */
export interface SnapshotWriter {
  append(chunk: Uint8Array, done: () => void): void;
  /** Syncs, and replaces the stored snapshot (whose index may be the same) in one atomic step. */
  commit(done: () => void): void;
  abort(): void;
}

export interface SnapshotReader {
  /** Yields each chunk as it was appended, checked, and then `undefined`. */
  next(done: (chunk: Uint8Array | undefined) => void): void;
  /** Always called, perhaps before the end. */
  close(): void;
}

/**
 * Used on the Raft thread. Links prove the cluster secret and nothing else: node and cluster ids
 * ride in the messages, and consensus checks them.
 */
export interface PeerLinks {
  /**
   * Sends plain msgpackr data to the node that advertises an address, connecting if need be. It may
   * be lost or overtaken, but never arrives twice. The sender keeps at most a few megabytes, plus one
   * entry, unacknowledged; a link that is down or backed up should drop rather than queue. An urgent
   * message is small, and must not wait behind the others: a large entry would look like a dead node.
   */
  send(address: string, message: unknown, urgent: boolean): void;
}

/** What the host of the Raft actor tells it. */
export interface RaftInputs {
  /** A message that a peer gave to `PeerLinks.send`. */
  receive(message: unknown): void;
  /** An established link to this address broke. If that is the leader's, an election starts at once. */
  linkClosed(address: string): void;
  /** Free space fell below the reserve, or rose above it again. */
  setDiskFull(full: boolean): void;
}
