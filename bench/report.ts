import { availableParallelism, cpus, release, totalmem, type } from "node:os";
import { figure } from "../src/load/report.js";
import { cycle } from "../src/load/workload.js";
import type { Plan, Trial } from "./rounds.js";

interface Spread {
  median: number;
  min: number;
  max: number;
  /** How many times better Muster's median is. Below 1, Muster is behind. */
  musterRatio?: number;
}

interface Row {
  scenario: string;
  figure: string;
  servers: Record<string, Spread>;
}

export interface Report {
  date: string;
  hardware: string;
  /** Each server's version. */
  servers: Record<string, string>;
  settings: Plan["timing"] & { rounds: number };
  rows: Row[];
  /** Failures, and whatever else a reader must know before trusting a row. */
  remarks: string[];
  trials: Trial[];
}

const LEAST_ROUNDS = 3;
/** A few operations always fall due in a run's last moments. */
const TOLERATED_UNSENT_SHARE = 0.01;

function spreadOf(values: number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b);
  const median = (cycle(sorted, (sorted.length - 1) >> 1) + cycle(sorted, sorted.length >> 1)) / 2;
  return { median, min: Math.min(...values), max: Math.max(...values) };
}

function rowsOf(scenario: string, trials: Trial[]): Row[] {
  const failed = new Set(trials.filter(({ failure }) => failure).map(({ server }) => server));
  const figures = trials
    .filter(({ server }) => !failed.has(server))
    .flatMap(({ server, figures }) => figures.map((measured) => ({ server, ...measured })));
  return [...new Map(figures.map(({ name, better }) => [name, better]))].map(([name, better]) => {
    const named = figures.filter((measured) => measured.name === name);
    const servers: Row["servers"] = {};
    for (const { server } of named) {
      servers[server] ??= spreadOf(
        named.filter((measured) => measured.server === server).map(({ value }) => value),
      );
    }
    const { muster, ...peers } = servers;
    for (const peer of muster && better ? Object.values(peers) : []) {
      const quotient = peer.median / (muster as Spread).median;
      peer.musterRatio = better === "lower" ? quotient : 1 / quotient;
    }
    return { scenario, figure: name, servers };
  });
}

function remarksOn({ scenario, server, round, failure, replaced, runs = [] }: Trial): string[] {
  const remarks = runs.flatMap(({ warmup, throttled, unsent, operations }) => [
    warmup.steady === false && `not shown to be steady after ${figure(warmup.seconds)} s of warm-up`,
    throttled > 0 && `${throttled} operations were throttled`,
    unsent > operations * TOLERATED_UNSENT_SHARE && `the rate was not held: ${unsent} operations went unsent`,
  ]);
  return [
    failure && `FAILED: ${failure.replace(/\s+/g, " ")}`,
    replaced && `started afresh, as ${replaced}`,
    ...remarks,
  ]
    .filter(Boolean)
    .map((remark) => `${scenario}, ${server}, round ${round}: ${remark}`);
}

export function buildReport({ scenarios, contenders, rounds, timing }: Plan, trials: Trial[]): Report {
  const measured = contenders.filter(({ name }) => trials.some(({ server }) => server === name));
  const trialsOf = (name: string): Trial[] => trials.filter(({ scenario }) => scenario === name);
  const thin = scenarios.flatMap(([name]) =>
    measured.flatMap(({ name: server }) => {
      const own = trialsOf(name).filter((trial) => trial.server === server);
      const isThin = own.length > 0 && own.length < LEAST_ROUNDS && !own.some(({ failure }) => failure);
      return isThin ? [name] : [];
    }),
  );
  const machine = `${availableParallelism()} cores (${cpus()[0]?.model}), ${figure(totalmem() / 2 ** 30)} GiB`;
  return {
    date: new Date().toISOString(),
    hardware: `${machine}, ${type()} ${release()}, Node.js ${process.version}`,
    servers: Object.fromEntries(
      measured.map(({ name, version }) => [name, version ?? "(version not given)"]),
    ),
    settings: { rounds, ...timing },
    rows: scenarios.flatMap(([name]) => rowsOf(name, trialsOf(name))),
    remarks: [
      ...trials.flatMap(remarksOn),
      ...(thin.length > 0 ? [`Fewer than ${LEAST_ROUNDS} rounds: ${[...new Set(thin)].join(", ")}`] : []),
    ],
    trials,
  };
}

function cell(spread: Spread | undefined): string {
  if (!spread) return "";
  const { median, min, max, musterRatio } = spread;
  const range = min < max ? ` (${figure(min)}–${figure(max)})` : "";
  return `${figure(median)}${range}${musterRatio === undefined ? "" : ` **${figure(musterRatio)}×**`}`;
}

export function toMarkdown({ hardware, servers, settings, rows, remarks }: Report): string {
  const names = Object.keys(servers);
  const heading = ["Scenario", "Figure", ...names];
  const table = [
    heading,
    heading.map(() => "---"),
    ...rows.map((row) => [row.scenario, row.figure, ...names.map((name) => cell(row.servers[name]))]),
  ];
  const versions = names.map((name) => `${name} ${servers[name]}`);
  const overrides = Object.entries(settings.overrides).map(([name, value]) => `, ${name} ${value}`);
  return [
    `${hardware}. ${versions.join("; ")}. Rounds: ${settings.rounds} of ${settings.duration} s${overrides.join("")}.`,
    "Median (least–most), and in bold how many times better Muster is than that server.",
    "",
    ...table.map((cells) => `| ${cells.join(" | ")} |`),
    "",
    ...remarks.map((remark) => `- ${remark}`),
  ].join("\n");
}
