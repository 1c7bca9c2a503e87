import { hashText, scramble } from "../base/hash.js";

const SLOTS = 1 << 16;

/**
 * Counters in shared memory that tell a thread whether its copy of something is still current,
 * without a message. Keys share slots, so a moved stamp may be another key's; an unmoved one is proof.
 * The writer bumps before it acknowledges; a reader notes the stamp before it fetches.
 */
export class ChangeStamps {
  private readonly counters: Int32Array;

  static allocate(): SharedArrayBuffer {
    return new SharedArrayBuffer(SLOTS * Int32Array.BYTES_PER_ELEMENT);
  }

  static slotOf(key: string): number {
    return scramble(hashText(key)) & (SLOTS - 1);
  }

  constructor(memory: SharedArrayBuffer) {
    this.counters = new Int32Array(memory);
  }

  read(slot: number): number {
    return Atomics.load(this.counters, slot);
  }

  bump(key: string): void {
    Atomics.add(this.counters, ChangeStamps.slotOf(key), 1);
  }

  bumpAll(): void {
    for (let slot = 0; slot < SLOTS; slot++) Atomics.add(this.counters, slot, 1);
  }
}
