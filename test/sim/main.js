import { Command, Option } from "commander";
import { wholeNumber } from "../support/arguments.js";
import { runSeed } from "./run.js";
import { WORKLOADS } from "./workloads/index.js";

const options = new Command("npm run sim --")
  .description("Runs the production actors under random faults. A seed always gives the same run.")
  .option("--from <seed>", "the first seed", wholeNumber, 1)
  .option("--count <seeds>", "how many seeds to run", wholeNumber, 1000)
  .option("--seconds <limit>", "start no more seeds after this long", wholeNumber)
  .addOption(
    new Option("--seed <seed>", "run one seed and print what happens")
      .argParser(wholeNumber)
      .conflicts(["from", "count"]),
  )
  .addOption(new Option("--workload <name>", "run this workload only").choices(Object.keys(WORKLOADS)))
  .parse()
  .opts();

const isReplay = options.seed !== undefined;
const from = options.seed ?? options.from;
const end = from + (isReplay ? 1 : options.count);
const names = options.workload ? [options.workload] : Object.keys(WORKLOADS);
const deadlineMs = performance.now() + (options.seconds ?? Number.POSITIVE_INFINITY) * 1000;
const totals = { steps: 0, elections: 0, commits: 0 };

let seed = from;
for (; seed < end && performance.now() < deadlineMs; seed++) {
  for (const name of names) {
    try {
      const counts = runSeed(seed, WORKLOADS[name], isReplay ? console.log : undefined);
      for (const what of Object.keys(totals)) totals[what] += counts[what];
    } catch (error) {
      console.error(error.stack);
      console.error(
        `\nSeed ${seed} failed. Replay it with: npm run sim -- --workload ${name} --seed ${seed}`,
      );
      process.exit(1);
    }
  }
}

const { user, system } = process.cpuUsage();
console.log(
  `Seeds ${from} to ${seed - 1} passed (${names.join(", ")}): ${totals.steps} steps, ${totals.elections} elections, ` +
    `${totals.commits} commits, ${((user + system) / 1000 / (seed - from)).toFixed(1)} ms of CPU per seed.`,
);
