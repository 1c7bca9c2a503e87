import type { Log, LogFields, LogLevel } from "../../base/log.js";
import type { ProcessFacts } from "../../model/diagnostics.js";
import type { TraceEvent } from "../../model/trace.js";
import type { Address } from "../mailbox.js";

export type FeedItem = TraceEvent | { type: "log"; level: keyof Log; fields: LogFields; message: string };

export interface LogLevelChange {
  level: LogLevel;
  /** After this, the node goes back to the level that it was started with. */
  forSeconds?: number | undefined;
}

/** The main thread, which is on no request's path: it belongs to the application that embeds the node. */
export interface SupervisorProtocol {
  report(items: FeedItem[]): void;
  /** Answers with the level in force. */
  logLevel(change: LogLevelChange | null): LogLevel;
  processFacts(nothing: undefined): ProcessFacts;
}

export const SUPERVISOR: Address<SupervisorProtocol> = "supervisor";
