/** A `Clock` that moves only when told to. */
export class ManualClock {
  nowMs = 0;
  wallOffsetMs = 1_700_000_000_000;
  #timers = [];

  wallMs() {
    return this.wallOffsetMs + this.nowMs;
  }

  monotonicMs() {
    return this.nowMs;
  }

  after(delayMs, task) {
    const timer = { atMs: this.nowMs + delayMs, task };
    this.#timers.splice(this.#timers.findLastIndex((other) => other.atMs <= timer.atMs) + 1, 0, timer);
    return {
      cancel: () => {
        timer.task = undefined;
      },
    };
  }

  defer(task) {
    this.after(0, task);
  }

  /** Runs everything that falls due, in order. With no argument, only what is due now. */
  advance(durationMs = 0) {
    const endMs = this.nowMs + durationMs;
    while (this.#timers.length > 0 && this.#timers[0].atMs <= endMs) {
      const timer = this.#timers.shift();
      this.nowMs = Math.max(this.nowMs, timer.atMs);
      timer.task?.();
    }
    this.nowMs = endMs;
  }
}
