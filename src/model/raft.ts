import type { Founding, Member, Membership, NodeId } from "./member.js";

export interface Entry {
  index: number;
  term: number;
  /** Opaque to storage, and never changed. Often a view of a larger buffer. */
  data: Uint8Array;
}

/** What a node must remember besides its log. Storage keeps the latest, whole, as msgpackr data. */
export interface HardState {
  nodeId: NodeId;
  founding: Founding | null;
  term: number;
  votedFor: NodeId | null;
  /** May trail the truth. */
  commitIndex: number;
}

export interface SnapshotMeta {
  index: number;
  term: number;
  membership: Membership;
  /** Whether it also holds the machines that have a store of their own. */
  complete: boolean;
}

export type Role = "joining" | "learner" | "follower" | "candidate" | "leader" | "removed";

/** What changes seldom enough to be sent to every thread. */
export interface ClusterView {
  nodeId: NodeId;
  clusterId: string | null;
  role: Role;
  leaderId: NodeId | null;
  /** As committed, each at the address where it was last heard from. */
  members: Member[];
  featureLevel: number;
  /** The node has caught up since it started. Losing the leader does not take this back. */
  ready: boolean;
}

export interface RaftStatus extends ClusterView {
  term: number;
  lastIndex: number;
  commitIndex: number;
  appliedIndex: number;
  snapshotIndex: number;
  /** Entries that a leader is known to have committed and that this node has not applied. */
  lag: number;
  /** Memory taken by the log. */
  logBytes: number;
  /** Leaders that this node has seen come to power since it started. */
  leaderChanges: number;
  diskFull: boolean;
  staleReads: boolean;
  /** Known only to the leader. */
  followers: { id: NodeId; matchIndex: number; reachable: boolean }[];
}
