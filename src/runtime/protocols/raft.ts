import type { Failure } from "../../base/errors.js";
import type { NodeId, Seeds } from "../../model/member.js";
import type { ClusterView, RaftStatus, SnapshotMeta } from "../../model/raft.js";
import type { Bundle } from "../../model/raft-entry.js";
import type { Address } from "../mailbox.js";

export const RAFT: Address<RaftProtocol> = "raft";

export interface RaftProtocol {
  status(message: null): RaftStatus;
  /** Answered once another node leads: the one named, or else the best placed. Any node may be asked. */
  transferLeadership(message: { to?: NodeId }): null;
  /** Invites the empty node at an address. Answered once it is a learner; it votes when it has caught up. */
  addMember(message: { address: string }): null;
  /** Refused if the voters that remain could not form a majority now. */
  removeMember(message: { id: NodeId }): null;
  /** Refused unless every member is reachable and understands that level. */
  raiseFeatureLevel(level: number): null;
  /** While on, this node answers read barriers from what it has when it cannot reach a leader. */
  setStaleReads(message: { allowed: boolean }): null;
  /** A member source has a new list. */
  setSeeds(message: Seeds): void;
  /** Starts a complete snapshot, as for a backup. Its chunks come from the replica's `readStream`. */
  openSnapshot(message: null): { stream: number; meta: SnapshotMeta };

  // The rest is spoken by `ConsensusClient`.

  /** The reply is one shared Int32, which is 1 while reads need no barrier. */
  attach(message: { proposerId: number; replyTo: Address<ProposerProtocol> }): SharedArrayBuffer;
  /** Each command is answered once, by `applied` or `failed`. */
  propose(commands: Bundle): void;
  readBarrier(message: null): null;
}

/** Each thread's `ConsensusClient`. Results come straight from the state thread. */
export interface ProposerProtocol {
  applied(message: { firstSequence: number; results: unknown[] }): void;
  failed(message: { firstSequence: number; count: number; failure: Failure }): void;
  viewChanged(view: ClusterView): void;
}

/** Placement must send this address to the thread named after the `@`. */
export function proposerAddress(thread: string): Address<ProposerProtocol> {
  return `proposer@${thread}`;
}
