import { type Publication, TICK_MS } from "../model/holding.js";
import type { BeatTimings } from "../model/instance.js";

export interface Lease {
  readonly publication: Publication;
  timings: BeatTimings;
  lastBeatTick: number;
  /** When it is next looked at. A beat leaves this alone, so a beat costs one store. */
  dueTick: number;
}

export interface Lapse {
  lease: Lease;
  verdict: "unhealthy" | "expired";
}

/** One more than the time holds, as the tick of the last beat may have been nearly over. */
export const ticksIn = (durationMs: number): number => Math.ceil(durationMs / TICK_MS) + 1;

/**
 * The timers of the heartbeat instances and tombstones that this node owns. A tick looks only at those that could
 * have lapsed by then. Time is counted in ticks, so a stall of this thread expires nobody.
 */
export class Leases {
  private readonly leases = new Map<Publication, Lease>();
  private readonly due = new Map<number, Set<Lease>>();
  private now = 0;

  start(publication: Publication, timings: BeatTimings): void {
    this.end(publication);
    const lease: Lease = { publication, timings, lastBeatTick: this.now, dueTick: 0 };
    this.leases.set(publication, lease);
    this.lookAgain(lease);
  }

  /** Undefined for an instance that has no timer here. */
  beat(publication: Publication): Lease | undefined {
    const lease = this.leases.get(publication);
    if (lease) lease.lastBeatTick = this.now;
    return lease;
  }

  end(publication: Publication): void {
    const lease = this.leases.get(publication);
    if (!lease) return;
    this.leases.delete(publication);
    const others = this.due.get(lease.dueTick);
    if (others?.delete(lease) && others.size === 0) this.due.delete(lease.dueTick);
  }

  /** After "unhealthy", a lease is not looked at until it would expire: `start` it again when it recovers. */
  tick(): Lapse[] {
    const due = this.due.get(++this.now);
    this.due.delete(this.now);
    const lapses: Lapse[] = [];
    for (const lease of due ?? []) {
      const silentTicks = this.now - lease.lastBeatTick;
      if (silentTicks >= ticksIn(lease.timings.deleteAfterMs)) {
        this.end(lease.publication);
        lapses.push({ lease, verdict: "expired" });
        continue;
      }
      if (silentTicks >= ticksIn(lease.timings.unhealthyAfterMs))
        lapses.push({ lease, verdict: "unhealthy" });
      this.lookAgain(lease);
    }
    return lapses;
  }

  private lookAgain(lease: Lease): void {
    const unhealthyTick = lease.lastBeatTick + ticksIn(lease.timings.unhealthyAfterMs);
    const expiryTick = lease.lastBeatTick + ticksIn(lease.timings.deleteAfterMs);
    lease.dueTick = unhealthyTick > this.now ? Math.min(unhealthyTick, expiryTick) : expiryTick;
    this.due.set(lease.dueTick, (this.due.get(lease.dueTick) ?? new Set<Lease>()).add(lease));
  }
}
