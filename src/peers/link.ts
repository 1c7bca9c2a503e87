import assert from "node:assert";
import { createHmac } from "node:crypto";
import { pack, unpackMultiple } from "msgpackr";
import { type FrameStream, MAX_FRAME_BYTES } from "./frames.js";
import { type Agreement, type Identity, includesProof } from "./handshake.js";

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** A message is taken while less than this waits, so even the largest has its turn. */
export const MAX_QUEUED_BYTES = 32 * 1024 * 1024;
const PIECE_BYTES = MAX_FRAME_BYTES - 1024;

function signBatch(key: Buffer, sequence: number, batch: Buffer): Buffer {
  return createHmac("sha256", key).update(`${sequence}:`).update(batch).digest();
}

/**
 * Messages to and from one proven peer, in order. Each batch is signed and numbered, so whoever
 * relays a handshake cannot add, repeat or alter a message afterwards.
 */
export class Link {
  readonly peer: Identity;
  readonly channel: string;
  readonly version: number;
  private readonly queue: Buffer[] = [];
  /** Includes the batch being written. */
  private queuedBytes = 0;
  private batchesSent = 0;
  private batchesReceived = 0;
  private closed = false;

  constructor(
    private readonly stream: FrameStream,
    private readonly agreement: Agreement,
  ) {
    this.peer = agreement.peer;
    this.channel = agreement.channel;
    this.version = agreement.version;
  }

  /** Returns false, having dropped the message, if the link is closed or backed up. */
  send(message: unknown): boolean {
    if (this.closed || this.queuedBytes >= MAX_QUEUED_BYTES) return false;
    const bytes = pack(message);
    assert(bytes.length <= MAX_MESSAGE_BYTES, "a message is too large for a peer to take");
    if (this.queuedBytes === 0) process.nextTick(() => this.writeBatch());
    this.queue.push(bytes);
    this.queuedBytes += bytes.length;
    return true;
  }

  /** Hands over each message until the link ends, and resolves with the reason. Call it once. */
  async receive(onMessage: (message: unknown) => void): Promise<string> {
    for (;;) {
      let messages: unknown[];
      try {
        messages = await this.readBatch();
      } catch (error) {
        this.close();
        return (error as Error).message;
      }
      for (const message of messages) if (!this.closed) onMessage(message);
    }
  }

  close(): void {
    this.closed = true;
    this.queue.length = 0;
    this.stream.cut();
  }

  /** One batch is written at a time, so batches grow with the load. */
  private writeBatch(): void {
    if (this.queue.length === 0) return;
    let count = 0;
    for (let bytes = 0; count < this.queue.length && bytes < PIECE_BYTES; count++) {
      bytes += (this.queue[count] as Buffer).length;
    }
    const batch = Buffer.concat(this.queue.splice(0, count));
    let start = 0;
    for (; batch.length - start > PIECE_BYTES; start += PIECE_BYTES) {
      this.stream.write({ piece: batch.subarray(start, start + PIECE_BYTES) });
    }
    const proofs = [signBatch(this.agreement.sendKey, this.batchesSent++, batch)];
    this.stream.write({ piece: batch.subarray(start), proofs }, () => {
      this.queuedBytes -= batch.length;
      this.writeBatch();
    });
  }

  private async readBatch(): Promise<unknown[]> {
    const pieces: Uint8Array[] = [];
    for (;;) {
      const { piece, proofs } = await this.stream.read();
      pieces.push(piece);
      if (proofs.length > 0) {
        const batch = Buffer.concat(pieces);
        if (includesProof(proofs, signBatch(this.agreement.receiveKey, this.batchesReceived++, batch))) {
          return unpackMultiple(batch);
        }
        throw new Error("a batch was altered on its way");
      }
      if (piece.length === 0 || (pieces.length - 1) * PIECE_BYTES > MAX_MESSAGE_BYTES) {
        throw new Error("a batch is malformed or too large");
      }
    }
  }
}
