import { readFile } from "node:fs/promises";
import { decodeFromCompressedBase64 } from "hdr-histogram-js";
import { z } from "zod";
import { type Result, summarize } from "./result.js";

const count = z.number().nonnegative();
/** A run in which nothing succeeded has no cost per operation, which JSON shows as null. */
const cost = {
  cpuMicrosPerOperation: count.nullable().transform((value) => value ?? Number.NaN),
  cores: count,
};

const savedResult = z.looseObject({
  settings: z.looseObject({
    workload: z.string(),
    namespace: z.string(),
    addresses: z.array(z.string()),
    connections: count,
    rate: count,
  }),
  host: z.string(),
  startedMs: count,
  seconds: count.max(1e6),
  operations: count,
  throttled: count,
  errors: count,
  unsent: count,
  perSecond: count,
  bySecond: z.array(count),
  latencies: z.string(),
  latencyMs: z.object({ p50: count, p90: count, p99: count, p999: count, max: count }),
  generator: z.object(cost),
  server: z.object({ ...cost, residentBytes: count }).optional(),
  warmup: z.looseObject({ seconds: count }),
  problems: z.array(z.string()),
});

/** Reads what `muster bench --json` printed. */
export async function readResult(file: string): Promise<Result> {
  const text = new TextDecoder().decode(await readFile(file));
  try {
    const result = savedResult.parse(JSON.parse(text));
    decodeFromCompressedBase64(result.latencies);
    return result as unknown as Result;
  } catch (cause) {
    const reason =
      cause instanceof z.ZodError ? z.prettifyError(cause).split("\n", 2).join("") : (cause as Error).message;
    throw new Error(`${file} is not a result of "muster bench --json": ${reason}`, { cause });
  }
}

function checkAlike(results: Result[], first: Result): void {
  if (results.some(({ settings }) => settings.workload !== first.settings.workload)) {
    throw new RangeError("only runs of one workload can be merged");
  }
  if (new Set(results.map(({ settings }) => settings.namespace)).size < results.length) {
    throw new RangeError("one run was given twice");
  }
}

/** One result for runs that loaded a server at the same time, from hosts whose clocks agree. */
export function mergeResults(results: Result[]): Result {
  const [first] = results;
  if (!first) throw new RangeError("there is nothing to merge");
  checkAlike(results, first);
  const starts = results.map(({ startedMs }) => startedMs);
  const ends = results.map(({ startedMs, seconds }) => startedMs + seconds * 1000);
  const startedMs = Math.min(...starts);
  const spanMs = Math.max(...ends) - startedMs;
  if (Math.min(...ends) - Math.max(...starts) < spanMs / 2) {
    throw new RangeError("the runs share under half of their time; start them together with --start-at");
  }
  const sum = (of: (result: Result) => number, over = results): number =>
    over.reduce((total, result) => total + of(result), 0);
  // Generators on one host watched the same processes.
  const watchers = [
    ...new Map(results.filter(({ server }) => server).map((result) => [result.host, result])).values(),
  ];
  const aligned = results.map((result) => ({
    ...result,
    bySecond: [...Array(Math.round((result.startedMs - startedMs) / 1000)).fill(0), ...result.bySecond],
  }));
  const server = {
    cpuMs: sum(({ server }) => (server?.cores ?? 0) * spanMs, watchers),
    residentBytes: sum(({ server }) => server?.residentBytes ?? 0, watchers),
  };
  const verified = results.flatMap(({ verifiedAfterMs }) => verifiedAfterMs ?? []);
  return {
    ...summarize(aligned, {
      startedMs,
      seconds: spanMs / 1000,
      generatorCpuMs: sum(({ generator, seconds }) => generator.cores * seconds * 1000),
      server: watchers.length > 0 ? server : undefined,
    }),
    host: [...new Set(results.map(({ host }) => host))].join(", "),
    settings: {
      ...first.settings,
      addresses: [...new Set(results.flatMap(({ settings }) => settings.addresses))],
      connections: sum(({ settings }) => settings.connections),
      rate: sum(({ settings }) => settings.rate),
    },
    warmup: first.warmup,
    residentBytesBefore:
      watchers.length > 0 ? sum(({ residentBytesBefore = 0 }) => residentBytesBefore, watchers) : undefined,
    verifiedAfterMs: verified.length === results.length ? Math.max(...verified) : undefined,
    problems: results.flatMap(({ host, problems }) => problems.map((problem) => `${host}: ${problem}`)),
  };
}
