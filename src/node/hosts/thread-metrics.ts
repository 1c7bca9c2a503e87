import { existsSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { getHeapStatistics } from "node:v8";
import { every, systemClock } from "../../base/clock.js";
import type { Feed } from "../../runtime/feed.js";
import { counter, gauge, histograms, LATENCY_SECONDS, type Metrics } from "../../runtime/metrics.js";

const THREAD_SELF = "/proc/thread-self";
const LOOP_SAMPLE_MS = 500;

/** Node.js's own monitor would wake each thread a hundred times a second. */
function measureLoop(metrics: Metrics, thread: string): void {
  const help = "How late a timer ran, sampled twice a second";
  const observe = histograms(metrics, "muster_event_loop_delay_seconds", help, LATENCY_SECONDS, "thread");
  let lastMs = performance.now();
  every(systemClock, LOOP_SAMPLE_MS, () => {
    const nowMs = performance.now();
    observe(thread, Math.max(0, nowMs - lastMs - LOOP_SAMPLE_MS) / 1000);
    lastMs = nowMs;
  });
}

export function measureThread(metrics: Metrics, thread: string, feed: Feed): void {
  const here = { thread };
  const tid = existsSync(THREAD_SELF) ? basename(readlinkSync(THREAD_SELF)) : "";
  gauge(metrics, "muster_thread_info", "Each thread's id in the Linux kernel", () => [[{ thread, tid }, 1]]);
  gauge(metrics, "muster_heap_used_bytes", "JavaScript heap in use", () => [
    [here, getHeapStatistics().used_heap_size],
  ]);
  gauge(metrics, "muster_heap_limit_bytes", "Heap size at which the node stops", () => [
    [here, getHeapStatistics().heap_size_limit],
  ]);
  counter(metrics, "muster_thread_busy_seconds_total", "Time that the event loop was not idle", () => [
    [here, performance.eventLoopUtilization().active / 1000],
  ]);
  counter(
    metrics,
    "muster_feed_dropped_total",
    "Log lines and trace events left out because their reader was behind",
    () => feed.dropped,
  );
  counter(
    metrics,
    "muster_events_dropped_total",
    "Events left out of the history because its disk was behind",
    () => feed.recorder?.dropped ?? 0,
  );
  measureLoop(metrics, thread);
}
