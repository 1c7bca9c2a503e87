import { unpack, unpackMultiple } from "msgpackr";
import type { Entry } from "../model/raft.js";
import type { FileSystem } from "../model/storage.js";
import { BlockReader } from "./blocks.js";
import { checkFormat, damaged } from "./format.js";
import {
  advance,
  type LogRecord,
  type LogTail,
  type SegmentHeader,
  segmentName,
  type WriteRecord,
} from "./log-records.js";

/** Reads the log's segments back, and throws `cannot-start` for anything but a torn last batch. */
export class LogReplay {
  readonly tail: LogTail = { segments: [], end: 0, lastIndex: 0, state: null };
  /** Consecutive, and ending at the tail's last index. */
  readonly entries: Entry[] = [];
  private name = "";
  private lastBlockStart = 0;
  private continued = false;

  constructor(
    private readonly files: FileSystem,
    sequences: number[],
  ) {
    for (const sequence of sequences) {
      const file = files.open(segmentName(sequence));
      try {
        const blocks = new BlockReader(file);
        this.readHeader(sequence, blocks);
        this.readBatches(blocks);
        if (sequence === sequences.at(-1)) this.checkEnd(sequence, blocks);
      } finally {
        file.close();
      }
    }
  }

  /**
   * Erases a torn batch, and returns whether there was one. The last whole batch is written again:
   * after a failed sync, Linux keeps serving pages that it will never write unless they are changed.
   */
  repair(): boolean {
    const file = this.files.open(this.name);
    const bytes = file.read(this.lastBlockStart, file.size() - this.lastBlockStart);
    const rest = bytes.subarray(this.tail.end - this.lastBlockStart);
    const torn = !rest.equals(Buffer.alloc(rest.length));
    rest.fill(0);
    file.write(this.lastBlockStart, bytes);
    file.sync();
    file.close();
    return torn;
  }

  private readHeader(sequence: number, blocks: BlockReader): void {
    const { files, tail } = this;
    const name = segmentName(sequence);
    const previous = tail.segments.at(-1);
    if (previous && previous.sequence !== sequence - 1) {
      throw damaged(files, segmentName(previous.sequence + 1), "is missing");
    }
    const body = blocks.next();
    if (!body) throw damaged(files, name, "is damaged at byte 0");
    const header: SegmentHeader = unpack(body);
    checkFormat(files, name, header.format);
    if (header.sequence !== sequence) throw damaged(files, name, "is not the segment that its name says");
    if (previous && (tail.end < header.previousEnd || tail.lastIndex !== header.lastIndex)) {
      throw damaged(files, this.name, `is damaged at byte ${tail.end}`);
    }
    tail.segments.push({ sequence, highestIndex: 0 });
    tail.lastIndex = header.lastIndex;
    tail.state = header.state;
    this.name = name;
    this.lastBlockStart = 0;
    this.continued = false;
  }

  private readBatches(blocks: BlockReader): void {
    for (;;) {
      this.tail.end = blocks.position;
      const body = blocks.next();
      if (!body) return;
      this.lastBlockStart = this.tail.end;
      for (const record of unpackMultiple(body) as LogRecord[]) {
        if (record.kind === "write") this.apply(record);
        if (record.kind === "continued") this.continued = true;
      }
    }
  }

  private apply(record: WriteRecord): void {
    const { entries, tail } = this;
    const { restartAfter, firstIndex, terms, data } = record;
    if (!advance(tail, record)) throw damaged(this.files, this.name, `skips an entry at byte ${tail.end}`);
    if (restartAfter !== null) entries.length = 0;
    if (data.length === 0) return;
    entries.length = Math.max(0, firstIndex - (entries[0]?.index ?? firstIndex));
    for (const [at, bytes] of data.entries()) {
      entries.push({ index: firstIndex + at, term: terms[at] as number, data: bytes });
    }
  }

  private checkEnd(sequence: number, blocks: BlockReader): void {
    if (this.continued) throw damaged(this.files, segmentName(sequence + 1), "is missing");
    if (!blocks.restIsTorn()) throw damaged(this.files, this.name, `is damaged at byte ${blocks.position}`);
  }
}
