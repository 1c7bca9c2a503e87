import type { Clock } from "./clock.js";

export interface DelayPolicy<Key> {
  /** How long a key rests after a run that followed a quiet spell. */
  minWindowMs: number;
  /** How far churn may widen this key's window. Asked after each run, as it may follow the work's size. */
  maxWindowMs(key: Key): number;
}

interface Window {
  lengthMs: number;
  due: boolean;
}

/**
 * Merges requests to run the task of a key. The first after a quiet spell runs in the same
 * event-loop turn. Later ones wait out a window, which doubles for as long as requests keep coming.
 * A task reads the latest state when it runs, so merging loses nothing.
 */
export class DelayTasks<Key> {
  private readonly windows = new Map<Key, Window>();

  constructor(
    private readonly clock: Clock,
    private readonly policy: DelayPolicy<Key>,
    private readonly run: (key: Key) => void,
  ) {}

  get size(): number {
    return this.windows.size;
  }

  schedule(key: Key): void {
    const open = this.windows.get(key);
    if (open) {
      open.due = true;
      return;
    }
    const window: Window = { lengthMs: 0, due: true };
    this.windows.set(key, window);
    this.clock.defer(() => this.close(key, window));
  }

  private close(key: Key, window: Window): void {
    if (!window.due) {
      this.windows.delete(key);
      return;
    }
    window.due = false;
    const widenedMs = Math.min(window.lengthMs * 2, this.policy.maxWindowMs(key));
    window.lengthMs = Math.max(this.policy.minWindowMs, widenedMs);
    this.clock.after(window.lengthMs, () => this.close(key, window));
    this.run(key);
  }
}
