import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";

/** Each yields a quota and a period: cgroup v2, then v1. No limit reads as `max` or -1. */
const CPU_QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]];

/** Node.js 20 counts the machine's cores even where a container's quota allows fewer. */
export function usableCores(cgroupRoot = "/sys/fs/cgroup"): number {
  const files = CPU_QUOTA_FILES.map((names) => names.map((name) => `${cgroupRoot}/${name}`)).find((paths) =>
    paths.every((path) => existsSync(path)),
  );
  const [quota = 0, period = 0] = (files ?? [])
    .flatMap((path) => readFileSync(path, "utf8").split(" "))
    .map(Number);
  return Math.min(availableParallelism(), quota > 0 ? Math.ceil(quota / period) : Number.POSITIVE_INFINITY);
}

export function usableMemoryMb(): number {
  return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2 ** 20);
}
