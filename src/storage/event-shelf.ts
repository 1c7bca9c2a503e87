import { type FileHandle, open, rm, statfs } from "node:fs/promises";
import { join } from "node:path";
import type { Clock } from "../base/clock.js";
import type { Coverage, Shelf } from "../model/event-shelves.js";
import {
  encodeEvents,
  encodeHeader,
  type NumberedSegment,
  type PackedEvents,
  segmentName,
} from "./event-segments.js";
import { PRIVATE_FILE_MODE } from "./local-file-system.js";

export interface ShelfRules {
  directory: string;
  shelf: Shelf;
  maxBytes: number;
  maxAgeMs: number;
  /** No segment is begun with less free space than this, which the log needs more. */
  reserveBytes: number;
  /** Whether each write is synced. */
  durable: boolean;
}

type Done = (error?: Error) => void;

/** A query reads a segment whole, and retention drops it whole. */
const SEGMENT = { mostBytes: 2 ** 20, leastPerShelf: 8, mostMs: 86_400_000 };
/** What a file takes on disk at least, so that many small ones count. */
const LEAST_FILE_BYTES = 4096;
/** Another thread's batch may come later and begin earlier. */
const LATE_BATCH_MS = 5000;
/** Before a crash, events of about this long may have gone unwritten while others were written. */
const RAGGED_END_MS = 1000;

/** Appends to one shelf's files off the calling thread, and keeps them within their age and size. It never throws. */
export class EventShelf {
  private readonly queue: { events?: PackedEvents; done: Done }[] = [];
  private isWorking = false;
  private current: { segment: NumberedSegment; file: FileHandle } | undefined;
  /** Unset until something is written, and after a write has failed. */
  private stretch: number | undefined;
  private lastNumber: number;

  constructor(
    private readonly clock: Clock,
    private readonly rules: ShelfRules,
    /** Oldest first. */
    readonly segments: NumberedSegment[],
  ) {
    this.lastNumber = segments.at(-1)?.number ?? 0;
  }

  get bytes(): number {
    return this.segments.reduce((sum, { bytes }) => sum + Math.max(bytes, LEAST_FILE_BYTES), 0);
  }

  get keptFromMs(): number {
    return this.clock.wallMs() - this.rules.maxAgeMs;
  }

  coverage(): Coverage[] {
    const stretches = new Map<number, Coverage>();
    for (const { shelf, stretch, firstMs, lastMs } of this.segments) {
      const fromMs = stretches.get(stretch)?.[1] ?? Math.max(firstMs + LATE_BATCH_MS, this.keptFromMs);
      const toMs = stretch === this.stretch ? Number.POSITIVE_INFINITY : lastMs - RAGGED_END_MS;
      stretches.set(stretch, [shelf, fromMs, toMs]);
    }
    return [...stretches.values()];
  }

  /** The caller bounds what it has waiting. */
  append(events: PackedEvents, done: Done): void {
    this.queue.push({ events, done });
    void this.work();
  }

  /** Resolves once all that was appended has been dealt with, and what is too old has gone. */
  settle(): Promise<unknown> {
    return new Promise((done) => {
      this.queue.push({ done });
      void this.work();
    });
  }

  async close(): Promise<void> {
    await this.settle();
    await this.endSegment();
  }

  private async work(): Promise<void> {
    if (this.isWorking) return;
    this.isWorking = true;
    while (this.queue.length > 0) {
      const jobs = this.queue.splice(0);
      const batches = jobs.flatMap(({ events }) => events ?? []);
      let failure: Error | undefined;
      try {
        await this.write(batches);
      } catch (error) {
        failure = error as Error;
        this.stretch = undefined;
        await this.abandonSegment();
      }
      await this.prune();
      for (const { done } of jobs) done(failure);
    }
    this.isWorking = false;
  }

  private async write(batches: PackedEvents[]): Promise<void> {
    for (let at = 0; at < batches.length; ) {
      const first = batches[at] as PackedEvents;
      if (this.current && !this.fits(this.current.segment, first)) await this.endSegment();
      this.current ??= await this.beginSegment(first.firstMs);
      const { segment, file } = this.current;
      const blocks = segment.bytes === 0 ? [encodeHeader()] : [];
      const grown = { ...segment, bytes: segment.bytes + (blocks[0]?.length ?? 0) };
      do {
        const batch = batches[at++] as PackedEvents;
        const block = encodeEvents(grown.bytes, batch);
        blocks.push(block);
        grown.bytes += block.length;
        grown.lastMs = Math.max(grown.lastMs, batch.lastMs);
      } while (at < batches.length && this.fits(grown, batches[at] as PackedEvents));
      await file.appendFile(Buffer.concat(blocks));
      if (this.rules.durable) await file.datasync();
      Object.assign(segment, grown);
    }
  }

  private fits({ bytes, firstMs }: NumberedSegment, batch: PackedEvents): boolean {
    const mostBytes = Math.min(SEGMENT.mostBytes, this.rules.maxBytes / SEGMENT.leastPerShelf);
    return (
      bytes + batch.packed.length <= mostBytes &&
      batch.firstMs >= firstMs &&
      batch.lastMs < firstMs + SEGMENT.mostMs
    );
  }

  private async beginSegment(atMs: number): Promise<{ segment: NumberedSegment; file: FileHandle }> {
    const { directory, shelf, reserveBytes } = this.rules;
    const { bavail, bsize } = await statfs(directory);
    if (bavail * bsize < reserveBytes) throw new Error("free space is below the reserve");
    const number = ++this.lastNumber;
    const stretch = this.stretch ?? number;
    const firstMs = Math.max(0, atMs - LATE_BATCH_MS);
    const path = join(directory, segmentName(shelf, stretch, number, firstMs));
    const file = await open(path, "ax", PRIVATE_FILE_MODE);
    const segment = { path, shelf, stretch, number, firstMs, lastMs: atMs, bytes: 0 };
    this.stretch = stretch;
    this.segments.push(segment);
    return { segment, file };
  }

  private async endSegment(): Promise<void> {
    const file = this.current?.file;
    this.current = undefined;
    await file?.close().catch(() => {});
  }

  /** Takes back what a failed write left, or a run of failures would fill the shelf and push out what it holds. */
  private async abandonSegment(): Promise<void> {
    if (!this.current) return;
    const { segment, file } = this.current;
    await file.truncate(segment.bytes).catch(() => {});
    await this.endSegment();
    if (segment.bytes > 0) return;
    this.segments.pop();
    await rm(segment.path).catch(() => {});
  }

  /** The newest segment goes only for its age, or one large batch would leave nothing. */
  private async prune(): Promise<void> {
    const { segments, rules } = this;
    for (let oldest = segments[0]; oldest; oldest = segments[0]) {
      const isOverfull = segments.length > 1 && this.bytes > rules.maxBytes;
      if (!isOverfull && oldest.lastMs >= this.keptFromMs) return;
      if (oldest === this.current?.segment) await this.endSegment();
      segments.shift();
      // A file that cannot be removed now is found again at the next start.
      await rm(oldest.path).catch(() => {});
    }
  }
}
