import { pack } from "msgpackr";
import type { HardState } from "../model/raft.js";
import type { LogWrite } from "../model/raft-ports.js";

/** A segment's first block. It repeats what would be lost when the segments before it are removed. */
export interface SegmentHeader {
  format: number;
  sequence: number;
  /** Where the last batch of the previous segment ends. */
  previousEnd: number;
  lastIndex: number;
  state: HardState | null;
}

export interface WriteRecord {
  kind: "write";
  state: HardState | null;
  restartAfter: number | null;
  firstIndex: number;
  terms: number[];
  data: Uint8Array[];
}

/** Every later block of a segment is a batch: records end to end, written and synced together. */
export type LogRecord =
  | WriteRecord
  /** The segments that hold nothing past this index may go. */
  | { kind: "compact"; throughIndex: number }
  /** The next segment exists. If this segment is the last one found, files are missing. */
  | { kind: "continued" }
  /** A clean stop. Being a later batch, it shows that the one before was whole. */
  | { kind: "stopped" };

export const encodeRecord: (record: LogRecord) => Buffer = pack;

export function encodeWrite({ state, restartAfter, entries }: LogWrite): Buffer {
  return encodeRecord({
    kind: "write",
    state: state ?? null,
    restartAfter: restartAfter ?? null,
    firstIndex: entries[0]?.index ?? 0,
    terms: entries.map((entry) => entry.term),
    data: entries.map((entry) => entry.data),
  });
}

export interface Segment {
  sequence: number;
  /** The highest index ever written to it, even if since replaced. */
  highestIndex: number;
}

/** All that the writer must know of the log. It is plain data, as recovery runs on another thread. */
export interface LogTail {
  /** Oldest first. The last one is being written. */
  segments: Segment[];
  /** Where its next batch goes. */
  end: number;
  lastIndex: number;
  state: HardState | null;
}

/** Follows a write, on its way to the disk and on replay alike. Returns false if it would leave a gap. */
export function advance(tail: LogTail, { state, restartAfter, firstIndex, data }: WriteRecord): boolean {
  tail.state = state ?? tail.state;
  tail.lastIndex = restartAfter ?? tail.lastIndex;
  if (data.length === 0) return true;
  if (firstIndex > tail.lastIndex + 1) return false;
  tail.lastIndex = firstIndex + data.length - 1;
  const segment = tail.segments.at(-1) as Segment;
  segment.highestIndex = Math.max(segment.highestIndex, tail.lastIndex);
  return true;
}

export function segmentName(sequence: number): string {
  return `log-${String(sequence).padStart(10, "0")}`;
}

export function segmentSequences(names: string[]): number[] {
  return names
    .filter((name) => /^log-\d{10}$/.test(name))
    .map((name) => Number(name.slice("log-".length)))
    .sort((a, b) => a - b);
}
