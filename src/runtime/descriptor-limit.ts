import { existsSync, readFileSync } from "node:fs";

const PROCESS_LIMITS = "/proc/self/limits";

/** How many files and sockets the process may have open. Infinite where the system does not tell. */
export function descriptorLimit(): number {
  const limits = existsSync(PROCESS_LIMITS) ? readFileSync(PROCESS_LIMITS, "utf8") : "";
  return Number(/^Max open files +(\d+)/m.exec(limits)?.[1] ?? Number.POSITIVE_INFINITY);
}
