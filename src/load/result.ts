import { build, decodeFromCompressedBase64, encodeIntoCompressedBase64 } from "hdr-histogram-js";
import type { Tally } from "./drive.js";
import type { Settings } from "./settings.js";
import { times } from "./workload.js";

/** What one stretch of load came to, over all threads. Costs are per successful operation. */
export interface Measurement extends Tally {
  /** By the wall clock. */
  startedMs: number;
  seconds: number;
  perSecond: number;
  latencyMs: Record<"p50" | "p90" | "p99" | "p999" | "max", number>;
  generator: { cpuMicrosPerOperation: number; cores: number };
  /** Present if the server's process ids were given. */
  server?: { cpuMicrosPerOperation: number; cores: number; residentBytes: number };
}

export interface Result extends Measurement {
  settings: Settings;
  /** Where the generator ran. */
  host: string;
  /** `steady` is present if warming was allowed to go on until the server stopped getting faster. */
  warmup: { seconds: number; steady?: boolean };
  /** The server's memory before anything was registered or published. */
  residentBytesBefore?: number;
  /** How long after the load every node had been read back and found right. */
  verifiedAfterMs?: number;
  /** Empty if the run passed. */
  problems: string[];
}

export interface Spent {
  startedMs: number;
  seconds: number;
  generatorCpuMs: number;
  server?: { cpuMs: number; residentBytes: number };
}

export function summarize(
  tallies: Tally[],
  { startedMs, seconds, generatorCpuMs, server }: Spent,
): Measurement {
  const latencies = build();
  for (const tally of tallies) latencies.add(decodeFromCompressedBase64(tally.latencies));
  const percentile = (rank: number): number => latencies.getValueAtPercentile(rank) / 1000;
  const sum = (field: "operations" | "throttled" | "errors" | "unsent"): number =>
    tallies.reduce((total, tally) => total + tally[field], 0);
  const operations = sum("operations");
  const cost = (cpuMs: number): Measurement["generator"] => ({
    cpuMicrosPerOperation: (cpuMs * 1000) / operations,
    cores: cpuMs / 1000 / seconds,
  });
  return {
    operations,
    throttled: sum("throttled"),
    errors: sum("errors"),
    unsent: sum("unsent"),
    firstError: tallies.find((tally) => tally.firstError)?.firstError,
    bySecond: times(Math.max(...tallies.map(({ bySecond }) => bySecond.length)), (second) =>
      tallies.reduce((total, { bySecond }) => total + (bySecond[second] ?? 0), 0),
    ),
    latencies: encodeIntoCompressedBase64(latencies),
    startedMs,
    seconds,
    perSecond: operations / seconds,
    latencyMs: {
      p50: percentile(50),
      p90: percentile(90),
      p99: percentile(99),
      p999: percentile(99.9),
      max: percentile(100),
    },
    generator: cost(generatorCpuMs),
    server: server && { ...cost(server.cpuMs), residentBytes: server.residentBytes },
  };
}
