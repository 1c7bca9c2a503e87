import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { decodeFromCompressedBase64 } from "hdr-histogram-js";
import { figure, notDone, outcome, paceOf } from "./report.js";
import type { Result } from "./result.js";
import { times } from "./workload.js";

export interface NamedResult {
  name: string;
  result: Result;
}

/** The latency plot's axis counts nines: 2 is the 99th percentile. */
const NINES = times(81, (step) => step / 20);

const FACTS: Record<string, (result: Result) => string> = {
  Workload: ({ settings }) => settings.workload,
  Load: ({ settings }) => `${settings.connections} connections, ${paceOf(settings)}`,
  Servers: ({ settings }) => settings.addresses.join(", "),
  Started: ({ startedMs, host }) => `${new Date(startedMs).toISOString().replace(/\.\d+/, "")} on ${host}`,
  "Not done": notDone,
  Outcome: (result) => (result.problems.length > 0 ? "FAILED" : outcome(result)),
};

const FIGURES: Record<string, (result: Result) => number | undefined> = {
  "Operations per second": ({ perSecond }) => perSecond,
  "Median latency, ms": ({ latencyMs }) => latencyMs.p50,
  "99th percentile, ms": ({ latencyMs }) => latencyMs.p99,
  "Longest, ms": ({ latencyMs }) => latencyMs.max,
  "Server CPU per operation, µs": ({ server }) => server?.cpuMicrosPerOperation,
  "Server memory, MB": ({ server }) => server && server.residentBytes / 1e6,
  "Generator CPU, cores": ({ generator }) => generator.cores,
  "Time measured, s": ({ seconds }) => seconds,
};

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 960px; margin: 2em auto; padding: 0 1em }
.runs { overflow-x: auto }
.runs table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
.runs :is(th, td) { text-align: left; vertical-align: top; padding: .3em 1em .3em 0; border-bottom: 1px solid #ddd; min-width: 8em }
.runs tbody th { font-weight: normal; color: #555 }
.failed { color: #8a1c1c; background: #fdecec; padding: .5em 1em; overflow-wrap: anywhere }`;

/** Runs in the browser. The colours can be told apart with any common colour blindness. */
const SCRIPT = `
const { names, throughput, latency } = JSON.parse(document.getElementById("data").textContent);
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const percentile = (nines) => +(100 - 100 / 10 ** nines).toFixed(3) + "%";
function plot(id, data, x, xAxis, unit, y) {
  const place = document.getElementById(id);
  const size = () => ({ width: place.clientWidth, height: 300 });
  const lines = names.map((label, at) => ({ label, stroke: colours[at % colours.length], width: 2 }));
  const scales = { x: { time: false }, y };
  const axes = [{ label: x.label, ...xAxis }, { label: unit, size: 70 }];
  const drawn = new uPlot({ ...size(), scales, axes, series: [x, ...lines] }, data, place);
  addEventListener("resize", () => drawn.setSize(size()));
}
plot(
  "throughput",
  throughput,
  { label: "second" },
  { incrs: [1, 2, 5, 10, 30, 60, 300, 600, 1800, 3600, 21600, 86400] },
  "operations",
  { range: (_plot, _least, most) => [0, most * 1.05 || 1] },
);
plot(
  "latency",
  latency,
  { label: "percentile", value: (_plot, nines) => (nines === null ? "--" : percentile(nines)) },
  { splits: () => [Math.log10(2), 1, 2, 3, 4], values: (_plot, splits) => splits.map(percentile) },
  "ms, logarithmic",
  { distr: 3 },
);`;

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (special) => `&#${special.charCodeAt(0)};`);
}

function row(heading: string, cells: string[], tag = "td"): string {
  return `<tr><th>${heading}</th>${cells.map((cell) => `<${tag}>${escaped(cell)}</${tag}>`).join("")}</tr>`;
}

function compared(values: (number | undefined)[]): string[] {
  const [first] = values;
  return values.map((value = Number.NaN, at) =>
    at > 0 && first && Number.isFinite(value)
      ? `${figure(value)} (${figure(value / first)}×)`
      : figure(value),
  );
}

/** A run's last second is cut short, and would look like a collapse. */
function throughputOf(results: Result[]): (number | null)[][] {
  const wholeSeconds = ({ seconds }: Result): number => Math.max(1, Math.floor(seconds));
  const axis = times(Math.max(...results.map(wholeSeconds)), (at) => at + 1);
  const line = (result: Result): (number | null)[] =>
    axis.map((second) => (second > wholeSeconds(result) ? null : (result.bySecond[second - 1] ?? 0)));
  return [axis, ...results.map(line)];
}

/** A logarithmic axis has no place for the zeros of a run in which nothing succeeded. */
function latencyOf({ latencies }: Result): (number | null)[] {
  const histogram = decodeFromCompressedBase64(latencies);
  return NINES.map((nines) => histogram.getValueAtPercentile(100 - 100 / 10 ** nines) / 1000 || null);
}

/** One page that needs no other file and no network. Each run is compared with the first. */
export function htmlReport(runs: NamedResult[]): string {
  const names = runs.map(({ name }) => name);
  const results = runs.map(({ result }) => result);
  const data = { names, throughput: throughputOf(results), latency: [NINES, ...results.map(latencyOf)] };
  const uplot = (file: string): string =>
    readFileSync(createRequire(import.meta.url).resolve(`uplot/dist/${file}`), "utf8");
  const rows = [
    ...Object.entries(FIGURES)
      .filter(([, of]) => results.some((result) => of(result) !== undefined))
      .map(([heading, of]) => row(heading, compared(results.map(of)))),
    ...Object.entries(FACTS).map(([heading, of]) => row(heading, results.map(of))),
  ];
  const failures = runs
    .filter(({ result }) => result.problems.length > 0)
    .map(({ name, result }) => `<p class="failed">${escaped(`${name} ${outcome(result)}`)}</p>`);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>muster bench: ${escaped(names.join(", "))}</title>
<style>${uplot("uPlot.min.css")}${STYLE}</style>
<h1>muster bench</h1>
${failures.join("\n")}
<div class="runs"><table><thead>${row("", names, "th")}</thead><tbody>
${rows.join("\n")}
</tbody></table></div>
<h2>Operations in each second</h2><div id="throughput"></div>
<h2>Latency by percentile</h2><div id="latency"></div>
<script id="data" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${uplot("uPlot.iife.min.js")}</script>
<script>${SCRIPT}</script>
</html>
`;
}
