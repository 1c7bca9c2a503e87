import { Packr } from "msgpackr";
import type { Clock, Timer } from "../base/clock.js";
import { isHearsay, isInferred, SHELF_NAMES, type Shelf, shelfOf } from "../model/event-shelves.js";
import type { TraceFacts } from "../model/trace.js";
import type { Mailbox } from "./mailbox.js";
import type { NodeStatus } from "./node-status.js";
import type { PostOffice } from "./post-office.js";
import { EVENTS, type EventsProtocol, recorderAddress } from "./protocols/events.js";

/** A kill loses the events of at most this long. */
const GATHER_MS = 100;
/** Packing or unpacking this many takes a fraction of a millisecond. */
const BATCH_EVENTS = 512;
/** For each shelf: room for the removal of some 60,000 instances at one stroke. */
const UNWRITTEN_BYTES = 8 * 2 ** 20;
/** A stamp is a time whose fraction orders the events of one millisecond. A double has 12 bits to spare. */
export const STAMPS_PER_MS = 4096;

interface Tray {
  shelf: Shelf;
  /** A stamp and the facts, for each event. */
  items: (number | TraceFacts)[];
  firstMs: number;
  lastMs: number;
  unwrittenBytes: number;
}

/** Gathers one thread's events for the history. While the disk is behind, what does not fit is counted and dropped. */
export class Recorder {
  dropped = 0;
  private droppedTold = 0;
  private readonly trays = new Map<Shelf, Tray>(
    SHELF_NAMES.map((shelf) => [shelf, { shelf, items: [], firstMs: 0, lastMs: 0, unwrittenBytes: 0 }]),
  );
  private readonly packr = new Packr();
  private readonly events: Mailbox<EventsProtocol>;
  private timer: Timer | undefined;
  private latestMs = 0;
  private ordinal = 0;

  constructor(
    private readonly clock: Clock,
    office: PostOffice,
    private readonly status: NodeStatus,
    private readonly thread: string,
  ) {
    this.events = office.mailbox(EVENTS);
    office.host(recorderAddress(thread), {
      flush: (_nothing, reply) => {
        this.flush();
        reply.ok();
      },
    });
  }

  record(facts: TraceFacts): void {
    if (facts.type === "register" && facts.source === "peer") return;
    // What a node loads, replays or mends on its way up is not news.
    if ((isHearsay(facts) || isInferred(facts)) && this.status.isArriving) return;
    const tray = this.trays.get(shelfOf(facts)) as Tray;
    this.timer ??= this.clock.after(GATHER_MS, this.flush);
    if (tray.unwrittenBytes > UNWRITTEN_BYTES) {
      this.dropped++;
      return;
    }
    const atMs = this.clock.wallMs();
    this.ordinal = atMs === this.latestMs ? Math.min(this.ordinal + 1, STAMPS_PER_MS - 1) : 0;
    this.latestMs = atMs;
    const isFirst = tray.items.length === 0;
    if (isFirst || atMs < tray.firstMs) tray.firstMs = atMs;
    if (isFirst || atMs > tray.lastMs) tray.lastMs = atMs;
    if (tray.items.push(atMs + this.ordinal / STAMPS_PER_MS, facts) === 2 * BATCH_EVENTS) this.send(tray);
  }

  private readonly flush = (): void => {
    const count = this.dropped - this.droppedTold;
    if (count > 0) this.record({ type: "dropped", count });
    this.droppedTold = this.dropped;
    this.timer?.cancel();
    this.timer = undefined;
    for (const tray of this.trays.values()) if (tray.items.length > 0) this.send(tray);
  };

  private send(tray: Tray): void {
    const { shelf, items, firstMs, lastMs } = tray;
    tray.items = [];
    // Copied, as it is a view of the packer's buffer, all of which a message would clone.
    const packed = new Uint8Array(this.packr.pack([this.thread, items]));
    const { length } = packed;
    tray.unwrittenBytes += length;
    this.events.request("append", { shelf, count: items.length / 2, firstMs, lastMs, packed }, () => {
      tray.unwrittenBytes -= length;
    });
  }
}
