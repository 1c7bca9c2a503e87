import type { NodeId } from "../../model/member.js";
import type { PeerView } from "../../model/peer-view.js";
import type { Address } from "../mailbox.js";

export interface Question {
  node: NodeId;
  /** The name under which the other node serves it. */
  handler: string;
  /** Plain msgpackr data, as is the answer. Each may take up to 48 MiB. */
  data: unknown;
  timeoutMs: number;
}

/** The other nodes, for threads other than the state thread. */
export interface PeersProtocol {
  view(nothing: undefined): PeerView;
  /**
   * Fails with the handler's own failure; with `unavailable`, `overloaded` or `unsupported` if the
   * handler never ran; or with `outcome-unknown` if no answer came. A node may ask itself.
   */
  ask(question: Question): unknown;
  /** Has the actor at an address answer a handler's questions. */
  serve(message: { handler: string; address: Address<AnswererProtocol> }): void;
}

export const PEERS: Address<PeersProtocol> = "peers@state";

export interface AnswererProtocol {
  answer(message: { handler: string; data: unknown; from: NodeId }): unknown;
}

/** The thread that listens on the cluster port passes calls on unread, so that they cannot delay it. */
export interface CallsProtocol {
  called(message: { from: NodeId; handler: string; data: Uint8Array }): Uint8Array;
}

export const CALLS: Address<CallsProtocol> = "calls@state";
