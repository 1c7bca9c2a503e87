import type { NodeId } from "./member.js";

/** A node is loading until it first passes readiness, and leaving while it fails it afterwards. */
export type Phase = "loading" | "ready" | "leaving";

export interface PeerState {
  id: NodeId;
  address: string;
  /** It has lately answered this node. A node always reaches itself. */
  reachable: boolean;
  /** As it last said. */
  phase: Phase;
}

/** The members as one node sees them, itself included. Another node may see them otherwise. */
export interface PeerView {
  /** Empty until consensus has started. */
  self: NodeId;
  members: PeerState[];
}

export function isServing({ reachable, phase }: PeerState): boolean {
  return reachable && phase === "ready";
}
