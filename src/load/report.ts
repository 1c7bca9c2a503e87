import type { Measurement, Result } from "./result.js";

const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function figure(value: number): string {
  return Number.isFinite(value) ? THREE_DIGITS.format(value) : "n/a";
}

export function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, text]) => `${label.padEnd(width)}  ${text}`).join("\n");
}

function cpu({ cpuMicrosPerOperation, cores }: Measurement["generator"]): string {
  return `${figure(cpuMicrosPerOperation)} µs per operation (${figure(cores)} cores)`;
}

export function paceOf({ rate }: Result["settings"]): string {
  return rate > 0 ? `${rate}/s` : "closed loop";
}

export function notDone({ errors, throttled, unsent }: Result): string {
  return `${errors} errors, ${throttled} throttled, ${unsent} unsent`;
}

export function outcome({ problems, verifiedAfterMs }: Result): string {
  if (problems.length > 0) return `FAILED: ${problems.join("; ")}`;
  return verifiedAfterMs === undefined
    ? "not read back"
    : `right on every node after ${figure(verifiedAfterMs)} ms`;
}

export function formatResult(result: Result): string {
  const { settings, server, warmup } = result;
  const pace = paceOf(settings);
  const latencies = Object.entries(result.latencyMs).map(([name, ms]) => `${name} ${figure(ms)}`);
  const rows: [string, string][] = [
    ["Workload", `${settings.workload}, ${settings.connections} connections, ${pace}, seed ${settings.seed}`],
    ["Warm-up", `${figure(warmup.seconds)} s${warmup.steady === false ? ", not yet steady" : ""}`],
    ["Operations", `${result.operations} in ${figure(result.seconds)} s (${figure(result.perSecond)}/s)`],
    ["Not done", notDone(result)],
    ["Latency, ms", latencies.join("  ")],
    ["Generator CPU", cpu(result.generator)],
  ];
  if (server) {
    const [before, after] = [result.residentBytesBefore ?? 0, server.residentBytes].map((bytes) =>
      figure(bytes / 1e6),
    );
    rows.push(["Server CPU", cpu(server)], ["Server memory", `${after} MB (${before} MB before the run)`]);
  }
  return columns([...rows, ["Outcome", outcome(result)]]);
}
