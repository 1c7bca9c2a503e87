import type { Instance } from "./instance.js";
import type { ServiceKey } from "./service.js";

/** What keeps a client's instances listed: an open connection, its beats, or the Raft log. */
export type ClientKind = "connection" | "heartbeat" | "persistent";

/** In grace, a client is out of reach through our own fault, and stays listed while it may return. */
export type ClientState = "live" | "grace";

/** One run of one node. Sequences compare only within an epoch, so a restarted node erases nothing. */
export interface Owner {
  readonly node: string;
  readonly epoch: string;
}

export interface ClientIdentity {
  readonly id: string;
  readonly kind: ClientKind;
  /** The only one that may change this client. */
  readonly owner: Owner;
}

export type RemovalReason =
  /** The provider deregistered it, or registered something else in its place. */
  | "deregistered"
  | "replaced"
  /** Its connection was closed from the other end. */
  | "disconnected"
  /** Its connection or its beats went quiet. */
  | "silent";

/** A change is safe to repeat: one whose sequence the client has already reached does nothing. */
export type ClientChange = { client: ClientIdentity; sequence: number } & (
  | {
      /** Replaces all that the client has in the service. No instances means none remain. */
      type: "publish";
      service: ServiceKey;
      instances: readonly Instance[];
      atMs: number;
      reason: RemovalReason;
    }
  | { type: "remove"; reason: RemovalReason }
);
