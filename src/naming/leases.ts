import { type Publication, TICK_MS } from "../model/holding.js";
import type { BeatTimings } from "../model/instance.js";

export interface Lease {
  readonly publication: Publication;
  timings: BeatTimings;
  lastBeatTick: number;
  /** When it is next looked at. A beat leaves this alone, so a beat costs one store. */
  dueTick: number;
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
    this.unschedule(lease);
  }

  /** Gives those that are to be judged. May be read slowly: one that ends or starts afresh meanwhile is left out. */
  tick(): Iterable<Lease> {
    return this.due.get(++this.now) ?? [];
  }

  /** After "unhealthy", a lease is not looked at until it would expire: `start` it again when it recovers. */
  judge(lease: Lease): "healthy" | "unhealthy" | "expired" {
    const silentTicks = this.now - lease.lastBeatTick;
    if (silentTicks >= ticksIn(lease.timings.deleteAfterMs)) {
      this.end(lease.publication);
      return "expired";
    }
    this.unschedule(lease);
    this.lookAgain(lease);
    return silentTicks >= ticksIn(lease.timings.unhealthyAfterMs) ? "unhealthy" : "healthy";
  }

  private unschedule(lease: Lease): void {
    const others = this.due.get(lease.dueTick);
    if (others?.delete(lease) && others.size === 0) this.due.delete(lease.dueTick);
  }

  private lookAgain(lease: Lease): void {
    const unhealthyTick = lease.lastBeatTick + ticksIn(lease.timings.unhealthyAfterMs);
    const expiryTick = lease.lastBeatTick + ticksIn(lease.timings.deleteAfterMs);
    lease.dueTick = unhealthyTick > this.now ? Math.min(unhealthyTick, expiryTick) : expiryTick;
    this.due.set(lease.dueTick, (this.due.get(lease.dueTick) ?? new Set<Lease>()).add(lease));
  }
}
