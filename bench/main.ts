import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { flagOf } from "../src/base/flag.js";
import { columns, figure } from "../src/load/report.js";
import { NUMERIC_SETTINGS, type Numbers, resolveNumbers } from "../src/load/settings.js";
import { type Contender, ECHO, muster, musterWithLogin, parsePeer } from "./contenders.js";
import { buildReport, toMarkdown } from "./report.js";
import { type Plan, runRounds, type Trial } from "./rounds.js";
import { SCENARIOS } from "./scenarios/index.js";

interface Flags extends Pick<Numbers, "duration" | "warmup" | "maxWarmup"> {
  peer?: string[];
  only?: string;
  rounds: number;
  set?: string[];
  serveFlags?: string;
  profile?: string;
  dataDir: string;
  json?: string;
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseOverride(text: string): [string, number] {
  const [flag, value] = text.split("=");
  const name = Object.keys(NUMERIC_SETTINGS).find((setting) => flagOf(setting) === `--${flag}`);
  if (!name || !value)
    throw new Error(`--set takes a number of muster bench, such as connections=50, not ${text}`);
  return [name, Number(value)];
}

function chooseContenders({ peer = [], only, serveFlags, profile }: Flags): Contender[] {
  const nodeFlags = profile ? ["--cpu-prof", `--cpu-prof-dir=${resolve(profile)}`] : [];
  const flags = serveFlags?.match(/\S+/g) ?? [];
  const usual = [muster(nodeFlags, flags), ECHO, ...peer.map(parsePeer)];
  const all = [...usual, musterWithLogin(nodeFlags, flags)];
  if (new Set(all.map(({ name }) => name)).size < all.length)
    throw new Error("two servers have the same name");
  const byName = (name: string): Contender => {
    const contender = all.find((candidate) => candidate.name === name);
    if (!contender)
      throw new Error(`--only names ${name}, which is neither muster, muster-login, echo nor a --peer`);
    return contender;
  };
  return only ? only.split(",").map(byName) : usual;
}

function makePlan(names: string[], flags: Flags): Plan {
  const { rounds, duration, warmup, maxWarmup, set = [] } = flags;
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds must be a whole number from 1");
  const overrides = Object.fromEntries(set.map(parseOverride));
  resolveNumbers({ duration, warmup, maxWarmup, ...overrides }, {});
  const contenders = chooseContenders(flags);
  const scenarios = names.map((name): Plan["scenarios"][number] => {
    const scenario = SCENARIOS.get(name);
    if (!scenario) throw new Error(`there is no scenario ${name}; --help lists them`);
    if (!contenders.some(({ kind }) => scenario.kinds.includes(kind)))
      throw new Error(`${name} suits none of these servers`);
    return [name, scenario];
  });
  const directory = mkdtempSync(join(flags.dataDir, "muster-bench-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return { scenarios, contenders, rounds, timing: { duration, warmup, maxWarmup, overrides }, directory };
}

function describe({ scenario, server, round, seconds, figures, failure }: Trial): string {
  const outcome = failure
    ? `FAILED: ${failure}`
    : figures.map(({ name, value }) => `${name} ${figure(value)}`).join("; ");
  return `round ${round}, ${server}, ${scenario} (${figure(seconds)} s): ${outcome}`;
}

async function run(names: string[], flags: Flags): Promise<void> {
  const plan = makePlan(names, flags);
  const trials: Trial[] = [];
  const finish = (exitCode: number): void => {
    const report = buildReport(plan, trials);
    if (flags.json) writeFileSync(flags.json, JSON.stringify(report, null, 2));
    console.log(toMarkdown(report));
    process.exit(exitCode);
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => finish(1));
  for await (const trial of runRounds(plan)) {
    trials.push(trial);
    console.error(describe(trial));
  }
  finish(trials.some(({ failure }) => failure) ? 1 : 0);
}

const program: Command = new Command("npm run bench --")
  .description("Starts Muster and its peers in turn on this host, and compares them.")
  .argument("<scenario...>")
  .option(
    "--peer <name[@version]=launcher>",
    "another server, run as LAUNCHER PORT DATA_DIR [MEMBERS]",
    collect,
  )
  .option("--only <names>", "measure only these servers, separated by commas; muster-login has login on")
  .option("--rounds <count>", "turns that each server gets", Number, 3)
  .option("--duration <seconds>", "length of each measurement", Number, 5)
  .option("--warmup <seconds>", "warm-up before each measurement", Number, 1)
  .option("--max-warmup <seconds>", "limit on warming a scenario until steady, once per server", Number, 40)
  .option("--set <name=number>", "override a number of muster bench, such as connections=1000", collect)
  .option("--serve-flags <flags>", "more flags for muster serve")
  .option("--profile <directory>", "write a CPU profile of each of Muster's threads")
  .option("--data-dir <directory>", "where the servers keep their data; it should be a real disk", tmpdir())
  .option("--json <file>", "also write the report, with every run, as JSON")
  .addHelpText(
    "after",
    `\nScenarios:\n${columns([...SCENARIOS].map(([name, { summary }]) => [`  ${name}`, summary]))}`,
  )
  .action((names: string[], flags: Flags) =>
    run(names, flags).catch((error: Error) => program.error(error.message)),
  );

await program.parseAsync();
