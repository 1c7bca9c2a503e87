import type { Address } from "../mailbox.js";
import type { MetricFamily } from "../metrics.js";

export interface ThreadProtocol {
  /** Answered once the thread's actors are up. */
  start(nothing: undefined): void;
  stop(nothing: undefined): void;
  metrics(nothing: undefined): MetricFamily[];
}

export function threadAddress(thread: string): Address<ThreadProtocol> {
  return `thread@${thread}`;
}

export function acceptorThread(acceptor: number): string {
  return `acceptor-${acceptor}`;
}
