import { crc32 } from "node:zlib";
import { type OpenFile, SECTOR_BYTES } from "../model/storage.js";

/*
 * Every stored file is a row of blocks:
 *
 *   mark (1) | position (4) | length (4) | CRC of the body (4) | CRC of those 13 bytes (4) | body | mark (1)
 *
 * The marks are not zero, so a block that was wholly written never begins or ends like one that was not.
 */
const MARK = 0xb7;
const POSITION_AT = 1;
const LENGTH_AT = 5;
const BODY_CRC_AT = 9;
const HEADER_CRC_AT = 13;
const HEADER_BYTES = 17;
const BLOCK_OVERHEAD_BYTES = HEADER_BYTES + 1;

/** A log may hold a hundred thousand small blocks, too many to read one by one. */
const READ_AHEAD_BYTES = 256 * 1024;
const ZERO_SECTOR = Buffer.alloc(SECTOR_BYTES);

/** `position` is where in its file the block will lie. */
export function encodeBlock(position: number, parts: Uint8Array[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const block = Buffer.allocUnsafe(length + BLOCK_OVERHEAD_BYTES);
  let end = HEADER_BYTES;
  for (const part of parts) {
    block.set(part, end);
    end += part.length;
  }
  block[0] = MARK;
  block[end] = MARK;
  block.writeUInt32LE(position % 2 ** 32, POSITION_AT);
  block.writeUInt32LE(length, LENGTH_AT);
  block.writeUInt32LE(crc32(block.subarray(HEADER_BYTES, end)), BODY_CRC_AT);
  block.writeUInt32LE(crc32(block.subarray(0, HEADER_CRC_AT)), HEADER_CRC_AT);
  return block;
}

/** Encodes the blocks of a new file, which must be written end to end. */
export function blockEncoder(): (...parts: Uint8Array[]) => Buffer {
  let position = 0;
  return (...parts) => {
    const block = encodeBlock(position, parts);
    position += block.length;
    return block;
  };
}

/** The size of the block that these bytes begin, if its header is sound and belongs at `position`. */
function blockSize(bytes: Buffer, position: number): number | undefined {
  const sound =
    bytes.length >= HEADER_BYTES &&
    bytes[0] === MARK &&
    bytes.readUInt32LE(POSITION_AT) === position % 2 ** 32 &&
    bytes.readUInt32LE(HEADER_CRC_AT) === crc32(bytes.subarray(0, HEADER_CRC_AT));
  return sound ? bytes.readUInt32LE(LENGTH_AT) + BLOCK_OVERHEAD_BYTES : undefined;
}

/** Reads a file's blocks in order. */
export class BlockReader {
  /** The end of the last sound block. */
  position = 0;
  readonly size: number;
  /** What has been read from `position` on. */
  private ahead: Buffer = Buffer.alloc(0);

  constructor(private readonly file: Pick<OpenFile, "size" | "read">) {
    this.size = file.size();
  }

  /** The next body, or nothing at the end of the file or at a block that is not sound. */
  next(): Buffer | undefined {
    const size = blockSize(this.peek(HEADER_BYTES), this.position);
    if (size === undefined || this.position + size > this.size) return undefined;
    const bytes = this.peek(size);
    const body = bytes.subarray(HEADER_BYTES, size - 1);
    if (bytes[size - 1] !== MARK || crc32(body) !== bytes.readUInt32LE(BODY_CRC_AT)) return undefined;
    this.position += size;
    this.ahead = bytes.subarray(size);
    return body;
  }

  /**
   * Whether all that follows the sound blocks can be one write that a crash cut short. Such a write
   * has a part missing, which reads as zeros or lies past the end, and no block comes after it, since
   * each is synced before the next is written. A block with every part there but wrong has decayed.
   */
  restIsTorn(): boolean {
    const rest = this.peek(this.size - this.position);
    for (let at = rest.indexOf(MARK, 1); at !== -1; at = rest.indexOf(MARK, at + 1)) {
      if (blockSize(rest.subarray(at), this.position + at) !== undefined) return false;
    }
    const size = blockSize(rest, this.position) ?? HEADER_BYTES;
    if (size > rest.length) return true;
    for (let start = 0; start < size; ) {
      const end = Math.min(rest.length, start + SECTOR_BYTES - ((this.position + start) % SECTOR_BYTES));
      if (ZERO_SECTOR.compare(rest, start, end, 0, end - start) === 0) return true;
      start = end;
    }
    return false;
  }

  /** At least this many bytes from `position` on, unless the file ends first. */
  private peek(length: number): Buffer {
    if (this.ahead.length < length) {
      const wanted = Math.min(length + READ_AHEAD_BYTES, this.size - this.position);
      this.ahead = this.file.read(this.position, wanted);
    }
    return this.ahead;
  }
}
