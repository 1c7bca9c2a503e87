import { RingBuffer } from "ringbuf.js";

/** What two threads share to pass frames one way. It can ride in `workerData`. */
export interface RingMemory {
  bytes: SharedArrayBuffer;
  /** Counters of pushes and pops, for either side to sleep on. */
  signals: SharedArrayBuffer;
}

const PUSHES = 0;
const POPS = 1;
const LENGTH_BYTES = 4;

export function createRingMemory(capacityBytes: number): RingMemory {
  return {
    bytes: RingBuffer.getStorageForCapacity(capacityBytes, Uint8Array),
    signals: new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT),
  };
}

function signal(signals: Int32Array, counter: number): void {
  Atomics.add(signals, counter, 1);
  Atomics.notify(signals, counter);
}

/**
 * The sending end, which never blocks. The ring is a stream of bytes, so a frame of any size passes
 * through in pieces. What does not fit yet waits here: the caller bounds the bytes it has unanswered.
 */
export class RingProducer {
  private readonly ring: RingBuffer;
  private readonly signals: Int32Array;
  private readonly backlog: Uint8Array[] = [];

  constructor(memory: RingMemory) {
    this.ring = new RingBuffer(memory.bytes, Uint8Array);
    this.signals = new Int32Array(memory.signals);
  }

  /** The frame must not be changed afterwards. */
  send(frame: Uint8Array): void {
    const length = Buffer.allocUnsafe(LENGTH_BYTES);
    length.writeUInt32LE(frame.length);
    const awaitingRoom = this.backlog.length > 0;
    this.backlog.push(length, frame);
    if (!awaitingRoom) this.flush();
  }

  private readonly flush = (): void => {
    // Read first: a pop between a short push and the wait must end the wait.
    const pops = Atomics.load(this.signals, POPS);
    let whole = 0;
    for (const piece of this.backlog) {
      const pushed = this.ring.push(piece);
      if (pushed < piece.length) {
        this.backlog[whole] = piece.subarray(pushed);
        break;
      }
      whole++;
    }
    this.backlog.splice(0, whole);
    signal(this.signals, PUSHES);
    if (this.backlog.length > 0) {
      Promise.resolve(Atomics.waitAsync(this.signals, POPS, pops).value).then(this.flush);
    }
  };
}

/** The receiving end. It blocks, so it needs a thread of its own. */
export class RingConsumer {
  private readonly ring: RingBuffer;
  private readonly signals: Int32Array;
  private readonly length = Buffer.alloc(LENGTH_BYTES);
  /** The length or the frame that is being read. */
  private target: Buffer = this.length;
  private filled = 0;

  constructor(memory: RingMemory) {
    this.ring = new RingBuffer(memory.bytes, Uint8Array);
    this.signals = new Int32Array(memory.signals);
  }

  /** Sleeps until a frame is whole, and returns all that are. */
  receive(): Buffer[] {
    for (;;) {
      const pushes = Atomics.load(this.signals, PUSHES);
      const frames = this.drain();
      if (frames.length > 0) return frames;
      Atomics.wait(this.signals, PUSHES, pushes);
    }
  }

  /** Takes one ringful at most, so that a fast producer cannot keep the caller from its work. */
  private drain(): Buffer[] {
    const frames: Buffer[] = [];
    let available = this.ring.availableRead();
    for (;;) {
      const popped = this.ring.pop(
        this.target,
        Math.min(available, this.target.length - this.filled),
        this.filled,
      );
      available -= popped;
      this.filled += popped;
      if (this.filled < this.target.length) break;
      this.filled = 0;
      if (this.target === this.length) {
        this.target = Buffer.allocUnsafe(this.length.readUInt32LE());
      } else {
        frames.push(this.target);
        this.target = this.length;
      }
    }
    signal(this.signals, POPS);
    return frames;
  }
}
