import { LOG_LEVELS, type LogLevel } from "../base/log.js";

const HOLDS = ["draining", "starting", "preparing-login", "loading", "catching-up", "stopping"] as const;

/** A reason for the node not to be ready. Each is held and released by one actor. */
export type Hold = (typeof HOLDS)[number];

const HELD = 0;
const TRACING = 1;
const LOG_LEVEL = 2;
const CELLS = 3;

const bitOf = (hold: Hold): number => 1 << HOLDS.indexOf(hold);

/** The few facts that every thread reads on its hot path, in shared memory. */
export class NodeStatus {
  private readonly cells: Int32Array;

  static allocate(): SharedArrayBuffer {
    return new SharedArrayBuffer(CELLS * Int32Array.BYTES_PER_ELEMENT);
  }

  constructor(memory: SharedArrayBuffer) {
    this.cells = new Int32Array(memory);
  }

  /** Why the node is not ready, if it is not. */
  get heldBy(): Hold | undefined {
    const held = Atomics.load(this.cells, HELD);
    return held === 0 ? undefined : HOLDS.findLast((hold) => held & bitOf(hold));
  }

  /** The node has yet to be ready, and is on its way there. */
  get isArriving(): boolean {
    const { heldBy } = this;
    return heldBy !== undefined && heldBy !== "draining" && heldBy !== "stopping";
  }

  hold(hold: Hold): void {
    Atomics.or(this.cells, HELD, bitOf(hold));
  }

  release(hold: Hold): void {
    Atomics.and(this.cells, HELD, ~bitOf(hold));
  }

  get tracing(): boolean {
    return Atomics.load(this.cells, TRACING) === 1;
  }

  set tracing(on: boolean) {
    Atomics.store(this.cells, TRACING, Number(on));
  }

  set logLevel(level: LogLevel) {
    Atomics.store(this.cells, LOG_LEVEL, LOG_LEVELS.indexOf(level));
  }

  logs(level: LogLevel): boolean {
    return LOG_LEVELS.indexOf(level) >= Atomics.load(this.cells, LOG_LEVEL);
  }
}
