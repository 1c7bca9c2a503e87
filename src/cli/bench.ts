import { writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { flagOf } from "../base/flag.js";
import type { NamedResult } from "../load/html-report.js";
import type { Result } from "../load/result.js";
import { NUMERIC_SETTINGS, type Numbers } from "../load/settings.js";
import { parseThreshold, type Threshold } from "../load/thresholds.js";
import { DEFAULT_HTTP_PORT } from "../model/ports.js";
import { givenPassword, table, usernameOption } from "./admin.js";
import { EXIT, interruption } from "./everyday.js";

interface OutputFlags {
  json?: boolean;
  html?: string;
  threshold?: Threshold[];
}

interface BenchFlags extends Partial<Numbers>, OutputFlags {
  address: string;
  username: string;
  pid?: number[];
  verify: boolean;
  startAt?: number;
}

function parsePids(text: string): number[] {
  if (!/^[1-9]\d*(,[1-9]\d*)*$/.test(text))
    throw new InvalidArgumentError("Give process ids, such as 412,413.");
  return text.split(",").map(Number);
}

function addThreshold(text: string, earlier: Threshold[] = []): Threshold[] {
  return [...earlier, parseThreshold(text)];
}

function parseTime(text: string): number {
  // Without a zone, hosts in different places would read it differently.
  const timeMs = /^\d{4}-\d\d-\d\dT.+(Z|[+-]\d\d:?\d\d)$/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(timeMs))
    throw new InvalidArgumentError("Give a time with its zone, such as 2030-01-31T12:00:00Z.");
  return timeMs;
}

async function listWorkloads(): Promise<void> {
  const { WORKLOADS } = await import("../load/workloads/index.js");
  const rows = [...WORKLOADS].map(([name, { summary, defaults = {} }]): [string, string] => {
    const flags = Object.entries(defaults).map(([setting, value]) => `${flagOf(setting)} ${value}`);
    return [name, flags.length > 0 ? `${summary} (${flags.join(" ")})` : summary];
  });
  console.log(table(rows));
}

async function bench(
  workload: string,
  { address, username, pid, json, html, threshold, startAt, ...flags }: BenchFlags,
): Promise<void> {
  const { runLoad } = await import("../load/run.js");
  const password = givenPassword();
  const result = await runLoad({
    ...flags,
    login: password ? { username, password } : undefined,
    workload,
    addresses: address.split(","),
    pids: pid,
    startAtMs: startAt,
    signal: interruption(),
    onProgress: (phase, operations) => console.error(operations > 0 ? `${phase}: ${operations}/s` : phase),
  });
  await present(workload, result, { json, html, threshold });
}

async function present(name: string, result: Result, flags: OutputFlags): Promise<void> {
  const { formatResult } = await import("../load/report.js");
  console.log(flags.json ? JSON.stringify(result, null, 2) : formatResult(result));
  await judgeAndDraw([{ name, result }], flags);
}

async function judgeAndDraw(runs: NamedResult[], { html, threshold = [] }: OutputFlags): Promise<void> {
  const misses = runs.flatMap(({ name, result }) =>
    threshold.flatMap((check) => check(result) ?? []).map((miss) => `${name}: ${miss}`),
  );
  for (const miss of misses) console.error(miss);
  if (runs.some(({ result }) => result.problems.length > 0)) process.exitCode = EXIT.failed;
  else if (misses.length > 0) process.exitCode = EXIT.differs;
  if (html) await writeFile(html, (await import("../load/html-report.js")).htmlReport(runs));
}

async function merge(files: string[], flags: OutputFlags): Promise<void> {
  const { mergeResults, readResult } = await import("../load/merge.js");
  await present("merged", mergeResults(await Promise.all(files.map(readResult))), flags);
}

async function compare(files: string[], flags: OutputFlags): Promise<void> {
  if (!flags.html) throw new Error("give --html, the page to write");
  const { readResult } = await import("../load/merge.js");
  const areAlike = new Set(files.map((file) => basename(file))).size < files.length;
  const named = files.map(async (file) => ({
    name: areAlike ? file : basename(file, ".json"),
    result: await readResult(file),
  }));
  await judgeAndDraw(await Promise.all(named), flags);
}

export function benchCommand(): Command {
  const command = new Command("bench")
    .description("put load on any Nacos-compatible server, and check the outcome")
    .argument("[workload]", "a name or a .js file; leave it out to list the workloads and their own defaults")
    .option(
      "--address <list>",
      "host:port of each node, separated by commas",
      `127.0.0.1:${DEFAULT_HTTP_PORT}`,
    )
    .option("--pid <list>", "the server's process ids on this host, to report its CPU and memory", parsePids);
  for (const [name, { help, fallback }] of Object.entries(NUMERIC_SETTINGS)) {
    command.option(`${flagOf(name)} <number>`, `${help} (default: ${fallback})`, Number);
  }
  command.configureHelp({ showGlobalOptions: true });
  command
    .command("merge <results...>")
    .description("join the --json results of hosts that ran together")
    .action((files: string[]) => merge(files, command.opts()));
  command
    .command("compare <results...>")
    .description("set --json results side by side, in the page that --html names")
    .action((files: string[]) => compare(files, command.opts()));
  return command
    .option("--start-at <time>", "prepare, and then wait until this ISO 8601 time", parseTime)
    .option("--threshold <rule>", "exit with 2 unless it holds, as in p99<20; may be repeated", addThreshold)
    .option("--html <file>", "also write a report with plots")
    .addOption(usernameOption())
    .option("--no-verify", "do not read the outcome back")
    .option("--json", "print the result as JSON")
    .action(async (workload: string | undefined, flags: BenchFlags) => {
      if (workload === undefined) return listWorkloads();
      await bench(workload, flags).catch((error: Error) => command.error(`muster bench: ${error.message}`));
    });
}
