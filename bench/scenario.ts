import type { Result } from "../src/load/result.js";
import { type LoadOptions, runLoad } from "../src/load/run.js";
import type { Numbers } from "../src/load/settings.js";
import type { Kind } from "./contenders.js";
import type { Deployment } from "./deployment.js";

export interface Figure {
  /** With its unit. */
  name: string;
  value: number;
  /** Left out for a figure that is not compared between servers. */
  better?: "higher" | "lower";
}

export interface Sample {
  figures: Figure[];
  /** The runs of the generator that the figures come from. */
  runs?: Result[];
}

export interface Timing {
  /** Seconds of measured load, or of idling. */
  duration: number;
  /** Seconds of warm-up before each measurement. */
  warmup: number;
  /** The most seconds to warm a scenario the first time it runs on a server. */
  maxWarmup: number;
  /** The round's seed, the same for every server. */
  seed: number;
  overrides: Partial<Numbers>;
}

export interface Scenario {
  summary: string;
  nodes: number;
  kinds: Kind[];
  /** Scenarios share running servers if they agree on this and on the number of nodes. */
  servers?: string;
  measure(deployment: Deployment, timing: Timing): Promise<Sample>;
}

export const NACOS_PROTOCOL: Kind[] = ["muster", "nacos-compatible"];

export type LoadSpec = Omit<LoadOptions, "addresses">;

/** Runs the generator against every node, and throws unless the run passes. */
export async function applyLoad(deployment: Deployment, timing: Timing, spec: LoadSpec): Promise<Result> {
  await deployment.start();
  await deployment.settle();
  const identity = JSON.stringify(spec);
  const result = await runLoad({
    duration: timing.duration,
    warmup: timing.warmup,
    maxWarmup: deployment.warmed.has(identity) ? 0 : timing.maxWarmup,
    seed: timing.seed,
    verify: deployment.contender.kind !== "echo",
    ...spec,
    addresses: deployment.addresses,
    pids: deployment.pids,
    login: deployment.contender.login,
  });
  deployment.warmed.add(identity);
  if (result.problems.length > 0) throw new Error(result.problems.join("; "));
  return result;
}

export function serverCpu({ server }: Result): Figure {
  return { name: "server CPU, µs/op", value: server?.cpuMicrosPerOperation as number, better: "lower" };
}

export function memory(name: string, bytes: number): Figure {
  return { name: `${name}, MB`, value: bytes / 1e6, better: "lower" };
}
