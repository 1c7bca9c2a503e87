import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

export interface AcceptorProtocol {
  /** Of the listening sockets, where the platform has any. */
  descriptors(nothing: undefined): (number | undefined)[];
}

export function acceptorAddress(acceptor: number): Address<AcceptorProtocol> {
  return `acceptor@${acceptorThread(acceptor)}`;
}
