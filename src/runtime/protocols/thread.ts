import type { Address } from "../mailbox.js";

export interface ThreadProtocol {
  /** Answered once the thread's actors are up. */
  start(nothing: undefined): void;
  stop(nothing: undefined): void;
  /** In prom-client's JSON form. */
  metrics(nothing: undefined): object[];
}

export function threadAddress(thread: string): Address<ThreadProtocol> {
  return `thread@${thread}`;
}

export function acceptorThread(acceptor: number): string {
  return `acceptor-${acceptor}`;
}
