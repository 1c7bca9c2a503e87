import type { Instance } from "./instance.js";
import type { ServiceKey } from "./service.js";

/** What keeps a client's instances listed: an open connection, its beats, or the Raft log. */
export type ClientKind = "connection" | "heartbeat" | "persistent";

/** In grace, a client is out of reach through our own fault, and stays listed while it may return. */
export type ClientState = "live" | "grace";

/**
 * After it reconnects, the Python SDK registers again only at the next of its rounds, which are this far apart.
 * Its clients' grace is that much longer.
 */
export const SLOW_RETURN_MS = 30_000;

export function returnsSlowly(clientVersion: string): boolean {
  return clientVersion.startsWith("Nacos-Python-Client");
}

/** One run of one node. Sequences compare only within an epoch, so a restarted node erases nothing. */
export interface Owner {
  readonly node: string;
  readonly epoch: string;
}

export type RemovalReason =
  /** The provider deregistered it, or registered something else in its place. */
  | "deregistered"
  | "replaced"
  /** Its connection was closed from the other end. */
  | "disconnected"
  /** Its connection or its beats went quiet. */
  | "silent"
  /** Another client now speaks for the address. */
  | "superseded"
  /** It did not come back in time. */
  | "grace-ended"
  /** A check against the owner showed that this node had missed a removal. */
  | "repaired"
  /** An administrator disconnected its client. */
  | "evicted";

/** A registration ends for one of these through no wish of its provider's. */
export const LOSSES = ["silent", "grace-ended", "repaired", "evicted"] as const satisfies RemovalReason[];

/** Replaces all that a client has in a service, so it is safe to repeat. No instances means none remain. */
export interface ClientChange {
  clientId: string;
  /** A tombstone's instances are addresses that were deregistered: it hides older copies of them. */
  kind: ClientKind | "tombstone";
  state: ClientState;
  /** Its grace is longer by `SLOW_RETURN_MS`. */
  isSlow: boolean;
  service: ServiceKey;
  instances: readonly Instance[];
  /** No two of an owner's changes share one. */
  sequence: number;
  /** By the hybrid clock: when the provider registered this. */
  atMs: number;
  reason: RemovalReason;
}
