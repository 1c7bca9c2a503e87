import type { Tables } from "./tables.js";

/** Nacos's lock: a lease with no owner, which anybody may release. Time is that of the entry. */
export class Locks {
  constructor(private readonly tables: Tables) {}

  acquire(lockId: string, nowMs: number, leaseMs: number): boolean {
    if (this.isHeld(lockId, nowMs)) return false;
    this.tables.put("locks", lockId, nowMs + leaseMs);
    return true;
  }

  /** Says whether it was still held. */
  release(lockId: string, nowMs: number): boolean {
    const held = this.isHeld(lockId, nowMs);
    this.tables.remove("locks", lockId);
    return held;
  }

  forgetIfLapsed(lockId: string, nowMs: number): void {
    if (!this.isHeld(lockId, nowMs)) this.tables.remove("locks", lockId);
  }

  private isHeld(lockId: string, nowMs: number): boolean {
    const lapsesMs = this.tables.get("locks", lockId);
    return lapsesMs !== undefined && nowMs < lapsesMs;
  }
}
