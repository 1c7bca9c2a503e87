/** Random, made when a node first finds its data directory empty, and never reused. */
export type NodeId = string;

/** The highest feature level that this release understands. Raise it with each new kind of entry. */
export const FEATURE_LEVEL = 1;

export interface Member {
  id: NodeId;
  /** `host:port` as the node advertises it. Only a way to reach it: it may change, or pass to another node. */
  address: string;
  /** A member that does not vote is a learner. */
  voter: boolean;
  featureLevel: number;
}

export interface Membership {
  members: Member[];
  /** Every member understands it. Only an operator raises it, and it never falls. Propose a new kind of command only once it allows. */
  featureLevel: number;
  /** The latest members to be removed, so that they can be told. */
  removed: NodeId[];
}

/** A node stores one of these, ever. */
export interface Founding {
  clusterId: string;
  /** In force until the log says otherwise. */
  membership: Membership;
}

/** Where a node looks for its cluster. Once it has one, these only help to find members that moved. */
export interface Seeds {
  /** With none, and no expected count, the node founds a cluster of one. */
  addresses: string[];
  /**
   * Set for a list that is discovered and so may be partial (DNS, an address server): a cluster is
   * founded only by exactly this many nodes. With 0, the node only ever joins.
   */
  expectedCount?: number;
}
