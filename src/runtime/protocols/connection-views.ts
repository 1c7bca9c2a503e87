import type { Subscriber, SubscriberFilter } from "../../model/naming-views.js";
import type { Address } from "../mailbox.js";

export interface Move {
  count: number;
  /** HTTP addresses, named to the clients in turn. */
  to: string[];
  /** Whether a client that stays is cut off. Several SDKs move only then. */
  insist: boolean;
}

export interface Disconnection {
  clientId: string;
  /** Whether its instances go at once, without a grace period. */
  unlist: boolean;
}

/** What only an acceptor knows of its clients: who they say they are, and what they subscribe to. */
export interface ConnectionViewsProtocol {
  subscribers(filter: SubscriberFilter): Subscriber[];
  /** Of the naming connections. */
  clientIds(nothing: undefined): string[];
  /** Of the connections that have set up. */
  connectionCount(nothing: undefined): number;
  /** Asks clients that have not been asked yet to connect elsewhere. Answers with how many it asked. */
  move(move: Move): number;
  /** Answers with whether the connection was here. */
  disconnect(disconnection: Disconnection): boolean;
  subscriptionCount(nothing: undefined): number;
}

export function connectionViewsAddress(acceptorThread: string): Address<ConnectionViewsProtocol> {
  return `connection-views@${acceptorThread}`;
}
