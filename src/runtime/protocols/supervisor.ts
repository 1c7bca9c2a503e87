import type { Log, LogFields } from "../../base/log.js";
import type { TraceEvent } from "../../model/trace.js";
import type { Address } from "../mailbox.js";

export type FeedItem = TraceEvent | { type: "log"; level: keyof Log; fields: LogFields; message: string };

/** The main thread, which is on no request's path: it belongs to the application that embeds the node. */
export interface SupervisorProtocol {
  report(items: FeedItem[]): void;
}

export const SUPERVISOR: Address<SupervisorProtocol> = "supervisor";
