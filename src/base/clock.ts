export interface Timer {
  cancel(): void;
}

/** Time and scheduling, handed in so that a simulator can replay a run. */
export interface Clock {
  /** Milliseconds since 1970. May jump either way: never measure a duration with it. */
  wallMs(): number;
  /** Milliseconds from an arbitrary start, comparable only within one thread. */
  monotonicMs(): number;
  after(delayMs: number, task: () => void): Timer;
  /** Runs a task once the input of this event-loop turn has been read. */
  defer(task: () => void): void;
}

export const systemClock: Clock = {
  wallMs: Date.now,
  monotonicMs: (): number => performance.now(),
  after(delayMs: number, task: () => void): Timer {
    const timeout = setTimeout(task, delayMs);
    return { cancel: (): void => clearTimeout(timeout) };
  },
  defer(task: () => void): void {
    setImmediate(task);
  },
};

/** Runs a task each period, measured from the end of the last run, so a stall never causes a burst. */
export function every(clock: Clock, periodMs: number, task: () => void): Timer {
  let cancelled = false;
  const run = (): void => {
    task();
    if (!cancelled) timer = clock.after(periodMs, run);
  };
  let timer = clock.after(periodMs, run);
  return {
    cancel(): void {
      cancelled = true;
      timer.cancel();
    },
  };
}
