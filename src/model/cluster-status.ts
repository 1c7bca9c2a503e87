import type { NodeId } from "./member.js";
import type { Role } from "./raft.js";

/* What the administration API says of a cluster. */

export type NodeState =
  /** Joining, or catching up after a start. */
  | "starting"
  | "up"
  /** Serves discovery, and knows no leader: durable writes and config reads fail on it. */
  | "isolated"
  /** Fails readiness and sends its clients away, by an operator's order or because it is stopping. */
  | "draining"
  | "removed"
  /** Did not answer the node that was asked. */
  | "down";

/** What a node says of itself. */
export interface NodeReport {
  state: Exclude<NodeState, "down">;
  role: Role;
  term: number;
  appliedIndex: number;
  /** Committed entries that it has yet to apply. */
  lag: number;
  connections: number;
  diskFull: boolean;
  staleReads: boolean;
  /** Of the release that it runs. */
  version: string;
  /** The highest that its release understands. */
  featureLevel: number;
}

export type MemberStatus = { id: NodeId; address: string; voter: boolean } & (NodeReport | { state: "down" });

export interface ClusterStatus {
  /** Null until the node that was asked has founded or joined a cluster. */
  clusterId: string | null;
  leaderId: NodeId | null;
  /** In force. While it is below that of the nodes, they can be rolled back. */
  featureLevel: number;
  /** The node that was asked. It is listed even when it is not a member. */
  selfId: NodeId;
  /** By address. */
  nodes: MemberStatus[];
}
