import type { Measurement } from "./result.js";

const FIGURES = {
  "per-second": ({ perSecond }) => perSecond,
  p50: ({ latencyMs }) => latencyMs.p50,
  p90: ({ latencyMs }) => latencyMs.p90,
  p99: ({ latencyMs }) => latencyMs.p99,
  p999: ({ latencyMs }) => latencyMs.p999,
  max: ({ latencyMs }) => latencyMs.max,
  throttled: ({ throttled }) => throttled,
  unsent: ({ unsent }) => unsent,
  "server-cpu": ({ server }) => server?.cpuMicrosPerOperation,
  "server-memory": ({ server }) => server && server.residentBytes / 1e6,
} satisfies Record<string, (measurement: Measurement) => number | undefined>;

/** Returns how a measurement misses the threshold, or nothing if it meets it. */
export type Threshold = (measurement: Measurement) => string | undefined;

/** From a text such as `p99<20` or `per-second>=1000`. */
export function parseThreshold(text: string): Threshold {
  const [, name = "", side, orEqual, number] =
    /^\s*([\w-]+)\s*([<>])(=?)\s*(\d+(?:\.\d+)?)\s*$/.exec(text) ?? [];
  if (!Object.hasOwn(FIGURES, name)) {
    throw new RangeError(`a threshold reads like p99<20, with one of ${Object.keys(FIGURES).join(", ")}`);
  }
  const bound = Number(number);
  return (measurement) => {
    const value = FIGURES[name as keyof typeof FIGURES](measurement) ?? undefined;
    if (value === undefined) return `${text} cannot be checked, as ${name} was not measured`;
    const isMet = value === bound ? orEqual === "=" : side === "<" ? value < bound : value > bound;
    return isMet ? undefined : `${text} is missed: ${name} is ${Number(value.toPrecision(6))}`;
  };
}
