import { setTimeout as sleep } from "node:timers/promises";
import { build, encodeIntoCompressedBase64 } from "hdr-histogram-js";
import { ClientError } from "../client/errors.js";
import { HttpError } from "./http-client.js";
import { ShedError } from "./lean-transport.js";
import type { Lane, Workload } from "./workload.js";

export interface Tally {
  operations: number;
  throttled: number;
  errors: number;
  /** Due at the fixed rate, but never sent because every lane was still waiting for an answer. */
  unsent: number;
  firstError: string | undefined;
  /** The operations that succeeded in each second. */
  bySecond: number[];
  /** An encoded HdrHistogram of the successful operations' microseconds. */
  latencies: string;
}

export interface Pace extends Pick<Workload, "once" | "pauseMs"> {
  seconds: number;
  /** Operations per second, or 0 for a closed loop. */
  rate: number;
  signal: AbortSignal;
  onSuccess(): void;
}

const THROTTLED = new Set<number | undefined>([429, 503]);
/** A lane whose connection is gone fails without any I/O, and would otherwise spin. */
const PAUSE_AFTER_FAILURE_MS = 10;

function isThrottling(error: unknown): boolean {
  if (error instanceof HttpError) return THROTTLED.has(error.status);
  if (error instanceof ShedError) return true;
  return error instanceof ClientError && THROTTLED.has(error.errorCode);
}

/**
 * Keeps the lanes busy for a time. At a fixed rate each operation has a due time, and its latency counts
 * from then: a stalled server is charged for the requests that it kept the generator from sending.
 */
export async function drive(lanes: Lane[], pace: Pace): Promise<Tally> {
  const { seconds, rate, once, pauseMs, signal } = pace;
  const latencies = build();
  const tally: Omit<Tally, "latencies"> = {
    operations: 0,
    throttled: 0,
    errors: 0,
    unsent: 0,
    firstError: undefined,
    bySecond: [],
  };
  const startMs = performance.now();
  const endMs = startMs + seconds * 1000;
  const scheduled = Math.ceil(rate * seconds);
  let taken = 0;

  async function operate(lane: Lane, fromMs: number): Promise<void> {
    try {
      await lane();
      const nowMs = performance.now();
      latencies.recordValue(Math.round((nowMs - fromMs) * 1000));
      const second = Math.floor((nowMs - startMs) / 1000);
      while (tally.bySecond.length <= second) tally.bySecond.push(0);
      (tally.bySecond[second] as number)++;
      tally.operations++;
      pace.onSuccess();
    } catch (error) {
      if (isThrottling(error)) tally.throttled++;
      else {
        tally.errors++;
        tally.firstError ??= error instanceof Error ? error.message : String(error);
      }
      await sleep(PAUSE_AFTER_FAILURE_MS);
    }
  }

  async function closedLoop(lane: Lane): Promise<void> {
    do {
      if (pauseMs) await sleep(pauseMs);
      await operate(lane, performance.now());
    } while (performance.now() < endMs && !signal.aborted);
  }

  async function fixedRate(lane: Lane): Promise<void> {
    while (taken < scheduled && performance.now() < endMs && !signal.aborted) {
      const dueMs = startMs + (taken++ * 1000) / rate;
      // A timer may fire a little early, and a long one would hold up an interruption.
      // The clock is read once a turn, as newer releases of Node.js warn of a negative delay.
      for (let nowMs = performance.now(); nowMs < dueMs && !signal.aborted; nowMs = performance.now())
        await sleep(Math.min(dueMs - nowMs, 1000));
      if (!signal.aborted) await operate(lane, dueMs);
    }
  }

  if (once) await Promise.all(lanes.map((lane) => operate(lane, startMs)));
  else await Promise.all(lanes.map(rate > 0 ? fixedRate : closedLoop));
  if (!once && rate > 0) tally.unsent = scheduled - taken;
  return { ...tally, latencies: encodeIntoCompressedBase64(latencies) };
}
