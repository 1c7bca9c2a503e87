import type { Failure } from "../base/errors.js";
import type { Founding, NodeId } from "../model/member.js";
import type { SnapshotMeta } from "../model/raft.js";
import type { Bundle } from "../model/raft-entry.js";
import type { RaftMessage } from "../raft/messages.js";

/** Everything that one Raft actor sends to another. */
export interface Envelope {
  clusterId: string | null;
  from: NodeId;
  /** Null in a greeting, which is for whoever is at the address. */
  to: NodeId | null;
  /** Where the sender is now, and what it understands. */
  address: string;
  featureLevel: number;
  body: PeerMessage;
}

export type PeerMessage =
  | RaftMessage
  | Greeting
  | Welcome
  | Forward
  | Declined
  | { type: "read"; id: number }
  | { type: "readAt"; id: number; index: number }
  | Chunk
  | ChunkTaken
  | { type: "order"; id: number; order: Order }
  | { type: "orderRefused"; id: number; failure: Failure };

/** From a node without a cluster, it is also a request to join. */
export interface Greeting {
  type: "greeting";
  dialed: string;
}

/** Answers a greeting. */
export interface Welcome {
  type: "welcome";
  dialed: string;
  roll: NodeId[] | null;
  leaderAddress: string | null;
  /** What the sender's committed membership says of the greeter. */
  standing: "member" | "removed" | "outdated" | "stranger";
  /** Only for a member. */
  founding: Founding | null;
}

/** Appended in this term or never, which lets the proposer tell when it is safe to send again. */
export interface Forward {
  type: "forward";
  term: number;
  commands: Bundle;
}

/** A forward was not appended. */
export interface Declined {
  type: "declined";
  term: number;
  proposerId: number;
  sequence: number;
  /** Null if it is only a matter of finding the leader. */
  failure: Failure | null;
}

export interface Chunk {
  type: "chunk";
  term: number;
  /** Grows with each transfer of a term. */
  stream: number;
  sequence: number;
  /** With the first chunk only. */
  meta: SnapshotMeta | null;
  /** Null ends the snapshot. */
  bytes: Uint8Array | null;
}

export interface ChunkTaken {
  type: "chunkTaken";
  term: number;
  stream: number;
  sequence: number;
  wantsMore: boolean;
}

/** An operator's wish, repeated to the leader until it has come true. */
export type Order =
  | { kind: "remove"; id: NodeId }
  | { kind: "raise"; featureLevel: number }
  | { kind: "handOver"; from: NodeId; to: NodeId | null };

export type Send = (to: NodeId, message: PeerMessage) => void;

/** These carry bulk, or belong in order with what does. */
const ORDINARY = new Set<PeerMessage["type"]>(["append", "appended", "mismatch", "forward", "chunk"]);

/** A heartbeat that only announces a commit rides with the entries, and so mostly in the same batch. */
export function isUrgent(message: PeerMessage): boolean {
  return message.type === "heartbeat" ? message.round !== null : !ORDINARY.has(message.type);
}
