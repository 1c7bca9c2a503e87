import { Command, InvalidArgumentError, Option } from "commander";
import { baseUrlOf } from "../client/admin/http.js";
import type { CopyOptions, CopyReport, Part } from "../migrate/copy.js";
import type { SiteOptions } from "../migrate/site.js";
import { FIRST_ADMIN } from "../model/access.js";
import { canonicalNamespace } from "../model/namespace.js";
import { secretIn } from "../node/settings/secrets.js";
import { type AdminFlags, printable, table, withAdminFlags } from "./admin.js";
import { EXIT, printJson } from "./everyday.js";

interface MigrateFlags extends AdminFlags {
  from: string;
  fromUsername: string;
  namespace?: string[];
  overwrite?: boolean;
  only?: Part[];
  users?: string;
  grayTags?: string[];
  dryRun?: boolean;
  json?: boolean;
  follow?: boolean;
  configs: "forward" | "back" | "off";
  delete?: boolean;
  name: string;
  holdSeconds: number;
  settleSeconds: number;
}

/** Below an SDK's beat interval a server refuses the timeouts. Past the longer, Nacos 2 drops the client anyway. */
const HOLD_SECONDS = { least: 5, most: 180 };

const PARTS: Part[] = ["namespaces", "configs", "services", "users"];
const FOR_COPYING = ["only", "users", "grayTags", "dryRun", "json"];
const FOR_MIRRORING = ["configs", "delete", "name", "holdSeconds", "settleSeconds"];

type Ends = Pick<CopyOptions, "from" | "to" | "namespaces" | "overwrite">;

function seconds(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

function parts(text: string, earlier?: string[]): string[] {
  const named = list(text, earlier);
  if (named.every((name) => PARTS.includes(name as Part))) return named;
  throw new InvalidArgumentError(`Give some of ${PARTS.join(", ")}.`);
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

function printReport({ counts, planned, notBrought, notes }: CopyReport, dryRun: boolean | undefined): void {
  const lines = [
    ...planned.map(
      ({ kind, name, outcome }) => `would ${outcome === "copied" ? "copy" : "replace"} ${kind} ${name}`,
    ),
    ...notes.map((note) => `note: ${note}`),
    ...notBrought.map(
      ({ kind, name, reason }) => `${dryRun ? "would not bring" : "not brought:"} ${kind} ${name}: ${reason}`,
    ),
  ];
  for (const line of lines) console.log(printable(line));
  const written = dryRun ? ["TO COPY", "TO REPLACE"] : ["COPIED", "REPLACED"];
  const rows = counts.map(([kind, { same, copied, replaced, differs, failed }]) => [
    kind,
    same,
    copied,
    replaced,
    differs,
    failed,
  ]);
  if (rows.length > 0) console.log(table([["", "SAME", ...written, "DIFFERING", "FAILED"], ...rows]));
  if (dryRun) console.log("Dry run: nothing was written.");
  else if (notBrought.length > 0) console.log(`Compared: ${notBrought.length} not brought, as named above.`);
  else console.log("Compared: the target holds all that was found on the source.");
}

async function copyOnce(ends: Ends, { only, users, grayTags, dryRun, json }: MigrateFlags): Promise<void> {
  const [{ copy }, { readUserExport }] = await Promise.all([
    import("../migrate/copy.js"),
    import("../migrate/user-export.js"),
  ]);
  const report = await copy({
    ...ends,
    only,
    grayTags,
    dryRun,
    users: users === undefined ? undefined : await readUserExport(users),
    progress: (line) => console.error(printable(line)),
  });
  if (json) printJson({ ...report, counts: Object.fromEntries(report.counts) });
  else printReport(report, dryRun);
  if (report.notBrought.length > 0) process.exitCode = EXIT.differs;
}

async function mirror(ends: Ends, flags: MigrateFlags): Promise<void> {
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stopping.abort());
  const { follow } = await import("../migrate/follow.js");
  const log = (line: string): void => console.log(`${new Date().toISOString()} ${printable(line)}`);
  await follow({
    ...ends,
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

function migrate(flags: MigrateFlags, command: Command): Promise<void> {
  const misplaced = command.options.find((option) => {
    const name = option.attributeName();
    return (
      (flags.follow ? FOR_COPYING : FOR_MIRRORING).includes(name) &&
      command.getOptionValueSource(name) === "cli"
    );
  });
  if (misplaced) throw new Error(`${misplaced.long} ${flags.follow ? "does not go with" : "needs"} --follow`);
  const ends = {
    from: siteOf(flags.from, flags.fromUsername, "MUSTER_FROM_PASSWORD"),
    to: siteOf(flags.address, flags.username, "MUSTER_PASSWORD"),
    namespaces: flags.namespace && [...new Set(flags.namespace.map(canonicalNamespace))],
    overwrite: flags.overwrite,
  };
  if (baseUrlOf(flags.from) === baseUrlOf(flags.address))
    throw new Error("--from and --address name the same server: give Muster's address with --address");
  return flags.follow ? mirror(ends, flags) : copyOnce(ends, flags);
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
    .optionsGroup("Copying:")
    .option("--dry-run", "tell what would be done, and write nothing")
    .option("--only <part,…>", `some of ${PARTS.join(", ")}`, parts)
    .option("--users <file>", "Nacos's users table as CSV, TSV or an SQL dump, for the password hashes")
    .option(
      "--gray-tags <tag,…>",
      "tags under which to look for gray versions, which Nacos cannot list",
      list,
    )
    .option("--json", "print JSON")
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
