import { isIP } from "node:net";
import type { HealthChecker } from "./service-settings.js";

/** The host that a check of this instance address connects to, or undefined unless it names exactly one. */
export function checkedHostOf(ip: string): string | undefined {
  const host = ip.replace(/^\[(.*:.*)\]$/, "$1");
  return isIP(host) || /^\w[\w.-]*$/.test(host) ? host : undefined;
}

/** Splits Nacos's `name:value|name:value`. An item without a colon gets an empty name. */
export function checkHeadersOf(text: string): [name: string, value: string][] {
  return text
    .split("|")
    .filter((item) => item.trim() !== "")
    .map((item) => {
      const colon = item.indexOf(":");
      return [item.slice(0, Math.max(0, colon)).trim(), item.slice(colon + 1).trim()];
    });
}

export interface ProbeTarget {
  /** As registered. */
  ip: string;
  port: number;
  checker: HealthChecker;
}

export interface ProbeResult {
  /**
   * "failed" may be a passing trouble, while "down" is the instance's own clear answer.
   * "inconclusive" is this node's fault, such as a lack of descriptors, and says nothing of the instance.
   */
  outcome: "passed" | "failed" | "down" | "inconclusive";
  reason?: string;
}

/** Calls back once, in a later turn. */
export type Probe = (target: ProbeTarget, done: (result: ProbeResult) => void) => void;
