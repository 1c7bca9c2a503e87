import { flagOf } from "../base/flag.js";

interface NumericSetting {
  help: string;
  fallback: number;
  min: number;
  max: number;
  fractional?: true;
}

const DAY_SECONDS = 86_400;

/** Yields the flags of `muster bench` and their checks. A workload may bring its own defaults. */
export const NUMERIC_SETTINGS = {
  duration: { help: "seconds to measure", fallback: 10, min: 0.01, max: DAY_SECONDS, fractional: true },
  warmup: {
    help: "seconds of load before measuring",
    fallback: 2,
    min: 0,
    max: DAY_SECONDS,
    fractional: true,
  },
  maxWarmup: {
    help: "go on warming up to this many seconds while the server is still getting faster",
    fallback: 0,
    min: 0,
    max: DAY_SECONDS,
    fractional: true,
  },
  rate: {
    help: "operations per second; 0 is as fast as answers come",
    fallback: 0,
    min: 0,
    max: 1e7,
    fractional: true,
  },
  connections: { help: "connections, over all addresses", fallback: 100, min: 1, max: 100_000 },
  inFlight: { help: "most operations at once; 0 is one per connection", fallback: 0, min: 0, max: 100_000 },
  threads: { help: "generator threads", fallback: 1, min: 1, max: 256 },
  services: { help: "services", fallback: 200, min: 1, max: 1e6 },
  instances: { help: "instances, over all services", fallback: 1000, min: 1, max: 5e6 },
  batch: { help: "instances in each registration that fills the registry", fallback: 10, min: 1, max: 1000 },
  configs: { help: "configs", fallback: 200, min: 1, max: 1e6 },
  contentBytes: { help: "size of each config; 0 is a mix from 0.2 to 50 KB", fallback: 0, min: 0, max: 1e7 },
  timeout: {
    help: "seconds to wait for an answer, a push or agreement",
    fallback: 15,
    min: 0.01,
    max: 3600,
    fractional: true,
  },
  seed: { help: "seed of the data; 0 picks one", fallback: 0, min: 0, max: 2 ** 31 - 1 },
} satisfies Record<string, NumericSetting>;

export type Numbers = Record<keyof typeof NUMERIC_SETTINGS, number>;

export interface Settings extends Numbers {
  /** A built-in workload's name, or the path or `file:` URL of a module whose default export is a workload. */
  workload: string;
  /** `host:port` of each node's HTTP port. */
  addresses: string[];
  namespace: string;
  verify: boolean;
  /** Sent with every request, and left out of results. */
  accessToken?: string | undefined;
}

export function resolveNumbers(given: Partial<Numbers>, defaults: Partial<Numbers>): Numbers {
  const entries = Object.entries(NUMERIC_SETTINGS) as [keyof Numbers, NumericSetting][];
  const resolved = entries.map(([name, { fallback, min, max, fractional }]) => {
    const value = given[name] ?? defaults[name] ?? fallback;
    if (!(value >= min && value <= max && (fractional || Number.isInteger(value)))) {
      throw new RangeError(
        `${flagOf(name)} must be a ${fractional ? "" : "whole "}number from ${min} to ${max}`,
      );
    }
    return [name, value];
  });
  return Object.fromEntries(resolved) as Numbers;
}
