import { Command, InvalidArgumentError } from "commander";
import { flagOf, NUMERIC_SETTINGS, type Numbers } from "../load/settings.js";
import { DEFAULT_HTTP_PORT } from "../model/ports.js";
import { usernameOption } from "./admin.js";

interface BenchFlags extends Partial<Numbers> {
  address: string;
  username: string;
  pid?: number[];
  verify: boolean;
  json?: boolean;
}

function parsePids(text: string): number[] {
  if (!/^[1-9]\d*(,[1-9]\d*)*$/.test(text))
    throw new InvalidArgumentError("Give process ids, such as 412,413.");
  return text.split(",").map(Number);
}

async function listWorkloads(): Promise<void> {
  const { WORKLOADS } = await import("../load/workloads/index.js");
  const { columns } = await import("../load/report.js");
  const rows = [...WORKLOADS].map(([name, { summary, defaults = {} }]): [string, string] => {
    const flags = Object.entries(defaults).map(([setting, value]) => `${flagOf(setting)} ${value}`);
    return [name, flags.length > 0 ? `${summary} (${flags.join(" ")})` : summary];
  });
  console.log(columns(rows));
}

async function bench(
  workload: string,
  { address, username, pid, json, ...flags }: BenchFlags,
): Promise<void> {
  const { runLoad } = await import("../load/run.js");
  const { formatResult } = await import("../load/report.js");
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"])
    process.once(signal, () => interruption.abort(new Error("interrupted")));
  const password = process.env.MUSTER_PASSWORD;
  const result = await runLoad({
    ...flags,
    login: password ? { username, password } : undefined,
    workload,
    addresses: address.split(","),
    pids: pid,
    signal: interruption.signal,
    onProgress: (phase, operations) => console.error(operations > 0 ? `${phase}: ${operations}/s` : phase),
  });
  console.log(json ? JSON.stringify(result, null, 2) : formatResult(result));
  if (result.problems.length > 0) process.exitCode = 1;
}

export function benchCommand(): Command {
  const command = new Command("bench")
    .description("put load on any Nacos-compatible server, and check the outcome")
    .argument("[workload]", "what to run; leave it out to list the workloads and their own defaults")
    .option(
      "--address <list>",
      "host:port of each node, separated by commas",
      `127.0.0.1:${DEFAULT_HTTP_PORT}`,
    )
    .option("--pid <list>", "the server's process ids on this host, to report its CPU and memory", parsePids);
  for (const [name, { help, fallback }] of Object.entries(NUMERIC_SETTINGS)) {
    command.option(`${flagOf(name)} <number>`, `${help} (default: ${fallback})`, Number);
  }
  return command
    .addOption(usernameOption())
    .option("--no-verify", "do not read the outcome back")
    .option("--json", "print the result as JSON")
    .action(async (workload: string | undefined, flags: BenchFlags) => {
      if (workload === undefined) return listWorkloads();
      await bench(workload, flags).catch((error: Error) => command.error(`muster bench: ${error.message}`));
    });
}
