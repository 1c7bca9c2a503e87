import type { TraceEvent } from "./trace.js";

export const EVENT_TYPES = [
  "register",
  "deregister",
  "health",
  "connect",
  "disconnect",
  "subscribe",
  "unsubscribe",
  "push-failed",
  "config",
  "node",
  "audit",
  "dropped",
] as const satisfies readonly TraceEvent["type"][];

export type EventType = (typeof EVENT_TYPES)[number];

export type HistoryEvent = TraceEvent & {
  /** Sorts as text in the order of time. */
  id: string;
  /** The addresses of the nodes whose records this stands for. */
  nodes: string[];
  /** What happened and why, in an English sentence. */
  summary: string;
};

/** An event must match all that is given. Names are matched whole. */
export interface EventFilter {
  namespace?: string | undefined;
  group?: string | undefined;
  service?: string | undefined;
  dataId?: string | undefined;
  /** Of an instance, or of a client that connects. */
  ip?: string | undefined;
  port?: number | undefined;
  clientId?: string | undefined;
  user?: string | undefined;
  types?: readonly EventType[] | undefined;
  /** Both ends are included. */
  sinceMs?: number | undefined;
  untilMs?: number | undefined;
}

export const EVENTS_PER_PAGE = { usual: 100, most: 1000 };

export interface EventQuery extends EventFilter {
  limit?: number | undefined;
  /** The `next` of the page before. */
  cursor?: string | undefined;
}

export interface EventPage {
  /** Newest first. A page may be short, or empty, and still have a `next`. */
  events: HistoryEvent[];
  next: string | null;
  /** The addresses of the members whose records are missing from this page. */
  unanswered: string[];
  /** When the search began, by the clock of the node that was asked. */
  searchedAtMs: number;
}

export interface InstanceStory {
  /** As the node that was asked lists it now. */
  state: "serving" | "unhealthy" | "disabled" | "gone";
  /** Why, in English sentences. */
  verdict: string;
  /** Its latest events, newest first. */
  events: HistoryEvent[];
  unanswered: string[];
}
