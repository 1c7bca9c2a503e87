import assert from "node:assert";
import { pack, unpack } from "msgpackr";
import { isCommand } from "../model/raft-entry.js";
import type { FileSystem, OpenFile } from "../model/storage.js";
import { encodeBlock } from "./blocks.js";
import { createAtomically, FORMAT_VERSION, UNFINISHED } from "./format.js";
import { fitted, isOutOfSpace } from "./free-space.js";
import {
  advance,
  encodeRecord,
  type LogRecord,
  type LogTail,
  type Segment,
  type SegmentHeader,
  segmentName,
} from "./log-records.js";

const SEGMENT_BYTES = 16 * 1024 * 1024;
const PADDINGS_PER_SEGMENT = 64;

/** Begins the segment after the last of `tail`, and makes it the last. */
export function addSegment(files: FileSystem, tail: LogTail): void {
  const sequence = (tail.segments.at(-1)?.sequence ?? 0) + 1;
  const { end: previousEnd, lastIndex, state } = tail;
  const header: SegmentHeader = { format: FORMAT_VERSION, sequence, previousEnd, lastIndex, state };
  const block = encodeBlock(0, [pack(header)]);
  createAtomically(files, segmentName(sequence), [block]);
  tail.segments.push({ sequence, highestIndex: 0 });
  tail.end = block.length;
}

/** The writing side of the log. After any exception it must not be used again. */
export class LogAppender {
  stopped = false;
  /** Called for as long as commands find no room. It blocks for a while, or throws. */
  awaitRoom = (): void => {
    throw new Error("no space left on device");
  };
  private file: OpenFile;
  private fileSize: number;
  /**
   * Zeros are written ahead of the batches. Most syncs then change no file metadata, which spares a
   * journal commit. Commands never get the last half of them, so on a disk that something else has
   * filled, a node can still start, vote and stop.
   */
  private readonly padding: Buffer;

  constructor(
    private readonly files: FileSystem,
    private readonly tail: LogTail,
    private readonly segmentBytes = SEGMENT_BYTES,
  ) {
    this.file = this.openLastSegment();
    this.fileSize = this.file.size();
    this.padding = Buffer.alloc(Math.ceil(segmentBytes / PADDINGS_PER_SEGMENT));
  }

  /** Makes encoded records durable, with one write and one sync for all. */
  commit(records: Buffer[]): void {
    if (this.tail.end >= this.segmentBytes && this.hasRoomFor(this.padding.length)) this.roll();
    let compactThrough = -1;
    let hasCommands = false;
    const batch = records.filter((bytes) => {
      const record: LogRecord = unpack(bytes);
      if (record.kind === "write") {
        assert(advance(this.tail, record), "a log write skips an index");
        hasCommands ||= record.data.some(isCommand);
      }
      if (record.kind === "compact") compactThrough = record.throughIndex;
      if (record.kind === "stopped") this.stopped = true;
      return record.kind !== "stopped";
    });
    if (batch.length > 0) this.append(batch, hasCommands);
    this.compact(compactThrough);
    if (this.stopped) {
      this.append([encodeRecord({ kind: "stopped" })], false);
      this.file.close();
    }
  }

  private append(batch: Buffer[], hasCommands: boolean): void {
    const block = encodeBlock(this.tail.end, batch);
    const end = this.tail.end + block.length;
    const runsLow = this.fileSize - end < this.padding.length / 2;
    while (runsLow && !this.growPast(end) && hasCommands) this.awaitRoom();
    this.file.write(this.tail.end, block);
    this.tail.end = end;
    this.fileSize = Math.max(this.fileSize, end);
    this.file.sync();
  }

  /** Zeros go first, under the batch too: a quota shows only when a write fails, and that must not tear a batch. */
  private growPast(end: number): boolean {
    const size = end + this.padding.length;
    const grow = (): void => {
      while (this.fileSize < size) {
        const zeros = this.padding.subarray(0, size - this.fileSize);
        this.file.write(this.fileSize, zeros);
        this.fileSize += zeros.length;
      }
    };
    return this.hasRoomFor(end - this.tail.end) && fitted(grow);
  }

  /** And for the zeros that follow. */
  private hasRoomFor(bytes: number): boolean {
    return this.files.freeBytes() >= bytes + this.padding.length;
  }

  private roll(): void {
    const { end } = this.tail;
    const name = segmentName((this.tail.segments.at(-1) as Segment).sequence + 1);
    try {
      addSegment(this.files, this.tail);
    } catch (error) {
      // Once the segment has its name, only a restart can tell whether it lasts.
      if (!isOutOfSpace(error) || this.files.list().includes(name)) throw error;
      this.files.remove(name + UNFINISHED);
      return;
    }
    this.file.write(end, encodeBlock(end, [encodeRecord({ kind: "continued" })]));
    this.file.sync();
    this.file.close();
    this.file = this.openLastSegment();
    this.fileSize = this.tail.end;
  }

  private compact(throughIndex: number): void {
    const { segments } = this.tail;
    while (segments.length > 1 && (segments[0] as Segment).highestIndex <= throughIndex) {
      this.files.remove(segmentName((segments.shift() as Segment).sequence));
      // One at a time, or a crash could bring back an older segment without a newer one.
      this.files.sync();
    }
  }

  private openLastSegment(): OpenFile {
    return this.files.open(segmentName((this.tail.segments.at(-1) as Segment).sequence));
  }
}
