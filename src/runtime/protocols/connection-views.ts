import type { Subscriber, SubscriberFilter } from "../../model/naming-views.js";
import type { Address } from "../mailbox.js";

/** What only an acceptor knows of the naming clients: who they say they are, and what they subscribe to. */
export interface ConnectionViewsProtocol {
  subscribers(filter: SubscriberFilter): Subscriber[];
  /** Of the naming connections. */
  clientIds(nothing: undefined): string[];
  subscriptionCount(nothing: undefined): number;
}

export function connectionViewsAddress(acceptorThread: string): Address<ConnectionViewsProtocol> {
  return `connection-views@${acceptorThread}`;
}
