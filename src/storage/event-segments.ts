import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { pack, unpack } from "msgpackr";
import { type Segment, SHELVES, type Shelf } from "../model/event-shelves.js";
import { BlockReader, encodeBlock } from "./blocks.js";

/*
 * A segment is a header block and then a block for each batch:
 *
 *   time of the first event (8) | time of the last (8) | the packed events
 *
 * Its name is `shelf-stretch-number-firstMs`, and its time of change stands for its last event.
 */
const FORMAT = 1;
const TIMES_BYTES = 16;
const NAME = /^([a-z]+)-(\d+)-(\d+)-(\d+)$/;
/** A file's time of change comes from a coarser clock than an event's. */
const FILE_CLOCK_MS = 20;

export interface PackedEvents {
  firstMs: number;
  lastMs: number;
  packed: Uint8Array;
}

export interface NumberedSegment extends Segment {
  number: number;
}

export function segmentName(shelf: Shelf, stretch: number, number: number, firstMs: number): string {
  return [shelf, stretch, String(number).padStart(8, "0"), firstMs].join("-");
}

export function encodeHeader(): Buffer {
  return encodeBlock(0, [pack({ format: FORMAT })]);
}

export function encodeEvents(position: number, { firstMs, lastMs, packed }: PackedEvents): Buffer {
  const times = Buffer.allocUnsafe(TIMES_BYTES);
  times.writeDoubleLE(lastMs, times.writeDoubleLE(firstMs));
  return encodeBlock(position, [times, packed]);
}

/** Oldest first. Other files are left alone. */
export async function listSegments(directory: string): Promise<NumberedSegment[]> {
  const segments: NumberedSegment[] = [];
  for (const name of await readdir(directory)) {
    const [, shelf = "", stretch, number, firstMs] = NAME.exec(name) ?? [];
    if (!Object.hasOwn(SHELVES, shelf)) continue;
    const path = join(directory, name);
    const { size, mtimeMs } = await stat(path);
    segments.push({
      path,
      shelf: shelf as Shelf,
      stretch: Number(stretch),
      number: Number(number),
      firstMs: Number(firstMs),
      lastMs: Math.ceil(mtimeMs) + FILE_CLOCK_MS,
      bytes: size,
    });
  }
  return segments.sort((a, b) => a.number - b.number);
}

/** The sound batches up to the first that is not, and what is wrong. A last write cut short is no fault. */
export async function readSegment(path: string): Promise<{ batches: PackedEvents[]; fault?: string }> {
  let content: Buffer;
  try {
    content = await readFile(path);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // Retention may have removed it since it was listed.
    return { batches: [], fault: code === "ENOENT" ? undefined : message };
  }
  const blocks = new BlockReader({
    size: (): number => content.length,
    read: (position, length): Buffer => content.subarray(position, position + length),
  });
  const header = blocks.next();
  const format = header ? unpack(header).format : FORMAT;
  if (format !== FORMAT)
    return { batches: [], fault: `it has format ${format}, and this release reads format ${FORMAT}` };
  const batches: PackedEvents[] = [];
  for (let body = blocks.next(); body; body = blocks.next()) {
    batches.push({
      firstMs: body.readDoubleLE(0),
      lastMs: body.readDoubleLE(TIMES_BYTES / 2),
      packed: body.subarray(TIMES_BYTES),
    });
  }
  const isSound = blocks.position === blocks.size || blocks.restIsTorn();
  return { batches, fault: isSound ? undefined : `it is damaged at byte ${blocks.position}` };
}
