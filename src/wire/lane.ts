import { pack, unpack } from "msgpackr";
import { ServerError } from "../base/errors.js";

/** docs/stream-lane.md describes the lane for those who implement it. */
export const LANE = {
  ability: "musterLane",
  requests: "LaneRequests",
  replies: "LaneReplies",
  batchRequests: 1024,
  /** A sender starts another batch at this size, so that one batch does not hold up a push for long. */
  batchBytes: 256 * 1024,
} as const;

/** Messages laid end to end, three slots each: an id, a type and a JSON body. */
export type Batch = (number | string | Uint8Array)[];
export const SLOTS = 3;

/** How many bytes follow each MessagePack marker: as the value itself, or as the length of the value. */
const NUMBER_BYTES: Record<number, number> = { 204: 1, 205: 2, 206: 4 };
const LENGTH_BYTES: Record<number, number> = { 196: 1, 197: 2, 198: 4, 217: 1, 218: 2, 219: 4 };
const ARRAY_LENGTH_BYTES: Record<number, number> = { 220: 2, 221: 4 };

/**
 * Whether this is one array of unsigned numbers, texts and bytes. msgpackr would also follow
 * extensions, which build cycles, compile code and allocate whatever a few bytes claim.
 */
function isFlat(bytes: Buffer): boolean {
  const opening = bytes.readUInt8(0);
  const countBytes = ARRAY_LENGTH_BYTES[opening];
  if (!countBytes && opening >> 4 !== 0x9) return false;
  const count = countBytes ? bytes.readUIntBE(1, countBytes) : opening & 0xf;
  if (count % SLOTS !== 0 || count > LANE.batchRequests * SLOTS) return false;
  let at = 1 + (countBytes ?? 0);
  for (let item = 0; item < count; item++) {
    const marker = bytes.readUInt8(at++);
    if (marker < 0x80) continue;
    const lengthBytes = LENGTH_BYTES[marker];
    if (marker >> 5 === 0b101) at += marker & 0x1f;
    else if (lengthBytes) at += lengthBytes + bytes.readUIntBE(at, lengthBytes);
    else if (NUMBER_BYTES[marker]) at += NUMBER_BYTES[marker];
    else return false;
  }
  return at === bytes.length;
}

export function encodeBatch(batch: Batch): Buffer {
  return pack(batch);
}

/** Throws unless the whole batch is well formed. Bodies are not looked into. */
export function decodeBatch(bytes: Buffer): Batch {
  const batch: Batch | undefined = isFlat(bytes) ? unpack(bytes) : undefined;
  const isInPlace = (item: Batch[number], at: number): boolean =>
    at % SLOTS === 2 ? typeof item !== "number" : typeof item === (at % SLOTS === 0 ? "number" : "string");
  if (!batch?.every(isInPlace)) throw new ServerError("invalid", "the message is not a lane batch");
  return batch;
}
