import type { Clock } from "./clock.js";

/** Wall time that never goes back: after the system clock is set back, it ticks on from where it was. */
export class HybridClock {
  private originMs = Number.NEGATIVE_INFINITY;

  constructor(private readonly clock: Clock) {}

  nowMs(): number {
    const wallMs = this.clock.wallMs();
    const elapsedMs = this.clock.monotonicMs();
    this.originMs = Math.max(this.originMs, wallMs - elapsedMs);
    return Math.round(this.originMs + elapsedMs);
  }
}
