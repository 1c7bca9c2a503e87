import { Command, InvalidArgumentError, Option } from "commander";
import type { SiteOptions } from "../migrate/site.js";
import { FIRST_ADMIN } from "../model/access.js";
import { canonicalNamespace } from "../model/namespace.js";
import { secretIn } from "../node/settings/environment.js";
import { type AdminFlags, table, withAdminFlags } from "./admin.js";

interface MigrateFlags extends AdminFlags {
  from: string;
  fromUsername: string;
  namespace?: string[];
  overwrite?: boolean;
  follow?: boolean;
  configs: "forward" | "back" | "off";
  delete?: boolean;
  name: string;
  holdSeconds: number;
  settleSeconds: number;
}

/** Below an SDK's beat interval a server refuses the timeouts. Past the longer, Nacos 2 drops the client anyway. */
const HOLD_SECONDS = { least: 5, most: 180 };

function seconds(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

function originName(text: string): string {
  if (/^[\w.-]{1,32}$/.test(text) && text !== "muster") return text;
  throw new InvalidArgumentError('Give up to 32 letters, digits, dots, _ and -, other than "muster".');
}

function siteOf(address: string, username: string, variable: string): SiteOptions {
  if (/^[^/]*\/\/[^/]*@/.test(address))
    throw new Error(`give the password in ${variable}, and not in the URL`);
  const loginHint = `${variable} must hold an administrator's password`;
  return { address, username, password: secretIn(process.env, variable), loginHint };
}

/** Names come from another server, and may hold anything. */
const printable = (line: string): string => table([[line]]);

async function migrate(flags: MigrateFlags): Promise<void> {
  const shared = {
    from: siteOf(flags.from, flags.fromUsername, "MUSTER_FROM_PASSWORD"),
    to: siteOf(flags.address, flags.username, "MUSTER_PASSWORD"),
    namespaces: flags.namespace && [...new Set(flags.namespace.map(canonicalNamespace))],
    overwrite: flags.overwrite,
  };
  if (!flags.follow) throw new Error("give --follow");
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stopping.abort());
  const { follow } = await import("../migrate/follow.js");
  const log = (line: string): void => console.log(`${new Date().toISOString()} ${printable(line)}`);
  await follow({
    ...shared,
    name: flags.name,
    configs: flags.configs,
    delete: flags.delete,
    holdMs: flags.holdSeconds * 1000,
    settleMs: flags.settleSeconds * 1000,
    signal: stopping.signal,
    log,
  });
  log(`stopped: the copies stay for up to ${flags.holdSeconds} s, or until a mirror takes them over`);
}

export function migrateCommand(): Command {
  const command = new Command("migrate")
    .description("copy a Nacos's data to Muster, or mirror the two while applications move")
    .requiredOption("--from <url>", "the Nacos, as host:port or as a URL with its context path")
    .addOption(
      new Option("--from-username <name>", "who logs in there, if MUSTER_FROM_PASSWORD is set")
        .env("MUSTER_FROM_USERNAME")
        .default(FIRST_ADMIN),
    );
  return withAdminFlags(command)
    .option("-n, --namespace <id,…>", "only these, even if nobody created them (default: all listed)", list)
    .option("--overwrite", "replace what differs")
    .optionsGroup("Mirroring:")
    .option("--follow", "mirror ephemeral instances both ways, and configs one way, until stopped")
    .addOption(
      new Option("--configs <direction>", "forward is towards Muster")
        .choices(["forward", "back", "off"])
        .default("forward"),
    )
    .option("--delete", "also pass on the deletion of a config")
    .option("--name <name>", "the origin with which copies from there are tagged", originName, "nacos")
    .option(
      "--hold-seconds <n>",
      "how long copies outlive the mirror",
      seconds(HOLD_SECONDS.least, HOLD_SECONDS.most),
      120,
    )
    .option(
      "--settle-seconds <n>",
      "the time that providers get to return to a restarted side",
      seconds(1, 3600),
      30,
    )
    .action(migrate);
}
