import type { Coverage, Segment, Shelf } from "../../model/event-shelves.js";
import type { Address } from "../mailbox.js";

export interface EventBatch {
  shelf: Shelf;
  count: number;
  firstMs: number;
  lastMs: number;
  /** In MessagePack: the name of the thread, and a list with a stamp and the facts of each event. */
  packed: Uint8Array;
}

export interface EventsProtocol {
  /** Answered once the batch is written, or known to be lost. */
  append(batch: EventBatch): void;
  /** Answered once every thread's events so far are written. */
  settle(nothing: undefined): Coverage[];
  /** With the oldest time that each may still tell of. */
  segments(shelves: Shelf[]): (Segment & { keptFromMs: number })[];
}

export const EVENTS: Address<EventsProtocol> = "events@state";

export interface RecorderProtocol {
  /** Answered once all that the thread has recorded is on its way, ahead of the answer. */
  flush(nothing: undefined): void;
}

export function recorderAddress(thread: string): Address<RecorderProtocol> {
  return `recorder@${thread}`;
}
