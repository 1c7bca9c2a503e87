import type { ServiceKey } from "../../model/service.js";
import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

export interface UdpSubscriber {
  /** Where the subscribing request came from, whatever it claimed. */
  ip: string;
  port: number;
  service: ServiceKey;
  clusters: string;
  agent: string;
  app: string;
  /** Whose permission it rests on, if login is on. */
  user: string | undefined;
}

export interface UdpPushProtocol {
  /** Starts a subscription, or keeps it from lapsing. */
  renew(subscriber: UdpSubscriber): void;
  /** Ends a user's subscriptions. Those still permitted come back with their next poll. */
  revoke(user: string): void;
}

/** A client's polls reach any acceptor. One holds all the subscriptions, so that each change is pushed once. */
export const UDP_ACCEPTOR = 0;
export const UDP_PUSHES: Address<UdpPushProtocol> = `udp-pushes@${acceptorThread(UDP_ACCEPTOR)}`;
