import type { Clock } from "./clock.js";

/**
 * Wall time that never goes back, and is never behind a time that it has been shown. From there it
 * ticks on by the monotonic clock.
 */
export class HybridClock {
  private originMs = Number.NEGATIVE_INFINITY;

  constructor(private readonly clock: Pick<Clock, "wallMs" | "monotonicMs">) {}

  /** Rounded down, so that two clocks which keep showing each other their times do not creep ahead. */
  nowMs(): number {
    const wallMs = this.clock.wallMs();
    return Math.max(wallMs, Math.floor(this.observe(wallMs)));
  }

  observe(timeMs: number): number {
    const elapsedMs = this.clock.monotonicMs();
    this.originMs = Math.max(this.originMs, timeMs - elapsedMs);
    return this.originMs + elapsedMs;
  }
}
