import { existsSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { getHeapStatistics } from "node:v8";
import type { Feed } from "../../runtime/feed.js";
import type { Metrics } from "../../runtime/metrics.js";
import { counter, gauge } from "../../runtime/metrics.js";
import type { NodeStatus } from "../../runtime/node-status.js";

const THREAD_SELF = "/proc/thread-self";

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
}

export function measureProcess(metrics: Metrics, status: NodeStatus): void {
  gauge(metrics, "muster_ready", "1 while the node passes its readiness check", () => Number(!status.heldBy));
  gauge(metrics, "process_resident_memory_bytes", "Resident memory", () => process.memoryUsage.rss());
  gauge(metrics, "process_start_time_seconds", "Start of the process, in Unix time", () =>
    Math.round(Date.now() / 1000 - process.uptime()),
  );
  counter(metrics, "process_cpu_seconds_total", "CPU time of all threads", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
}
