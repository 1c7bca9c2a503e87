import type { SnapshotMeta } from "../../model/raft.js";
import type { Bundle } from "../../model/raft-entry.js";
import type { Address } from "../mailbox.js";
import type { ProposerProtocol } from "./raft.js";

export const REPLICA: Address<ReplicaProtocol> = "replica";

/** Consecutive entries that one of this node's threads proposed and still waits for. */
export interface Awaited {
  replyTo: Address<ProposerProtocol>;
  firstIndex: number;
  firstSequence: number;
  count: number;
}

/** The host of the state machines. Only the Raft actor speaks to it, except to read a stream. */
export interface ReplicaProtocol {
  /**
   * Brings the machines to the stored snapshot, if there is one: first of all, and after receiving one.
   * Nothing else is sent until the reply, which is the highest index that a machine's own store holds.
   */
  load(message: { snapshot: SnapshotMeta | null; lastIndex: number }): number;
  apply(message: { firstIndex: number; entries: Bundle; awaited: Awaited[] }): null;
  /** Stores a snapshot of what has been applied, syncs the machines' stores, and gives its size in bytes. */
  save(meta: SnapshotMeta): number;

  /** Opens a complete snapshot of what has been applied. A stream that is left unread is closed. */
  openStream(message: null): number;
  /** The next chunk, or null at the end, which closes the stream. */
  readStream(stream: number): Uint8Array | null;
  closeStream(stream: number): void;

  /** Starts storing the leader's snapshot. */
  beginReceiving(meta: SnapshotMeta): void;
  /** Null ends the snapshot, and is answered once that has replaced the stored one. */
  receiveChunk(chunk: Uint8Array | null): null;
  abortReceiving(message: null): void;
}
