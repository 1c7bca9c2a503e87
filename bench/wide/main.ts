import { randomInt } from "node:crypto";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { Argument, Command } from "commander";
import { figure } from "../../src/load/report.js";
import { type Area, Bench, type Measured } from "./bench.js";

interface Flags {
  only: string;
  seed: number;
  scales: string;
  profile?: string;
}

const LONGEST_HOLD_MS = 50;
const AREAS = readdirSync(new URL("./areas", import.meta.url))
  .filter((file) => file.endsWith(".js"))
  .map((file) => basename(file, ".js"));

function holdCell(row: Measured[]): string {
  const [longest] = row.flatMap(({ hold }) => hold ?? []).sort((a, b) => b.cpuMs - a.cpuMs);
  if (!longest) return "";
  const text = `${Math.round(longest.cpuMs)} ${longest.thread}${longest.collected ? ", collecting" : ""}`;
  return longest.cpuMs > LONGEST_HOLD_MS ? `**${text}**` : text;
}

/** A row holds one operation at each scale. */
function toMarkdown(scales: number[], rows: Measured[][]): string {
  const sizes = scales.map((scale) => `${scale}×`).join(", ");
  const heading = [
    "Door",
    "Operation",
    `Time at ${sizes}`,
    `Node's CPU at ${sizes}`,
    "Growth",
    "Longest hold",
  ];
  const lines = rows.map((row) => {
    const [first, last] = [row[0], row.at(-1)] as [Measured, Measured];
    const failure = row.find((measured) => measured.failure)?.failure;
    return [
      first.door,
      first.operation,
      failure ? `FAILED: ${failure}` : row.map(({ wallMs }) => figure(wallMs)).join(", "),
      row.map(({ cpuMs }) => figure(cpuMs)).join(", "),
      first === last ? "" : `${(last.cpuMs / first.cpuMs).toFixed(1)}×`,
      holdCell(row),
    ];
  });
  return [heading, heading.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

async function runArea(name: string, { only, seed, profile, ...flags }: Flags): Promise<void> {
  const { area }: { area: Area } = await import(`./areas/${name}.js`);
  const nodeFlags = profile ? ["--cpu-prof", `--cpu-prof-dir=${resolve(profile)}`] : [];
  const scales = flags.scales.split(",").map(Number);
  const rows: Measured[][] = [];
  for (const scale of scales) {
    const directory = mkdtempSync(join(tmpdir(), "muster-wide-"));
    const plan = { scale, seed, only: new RegExp(only, "i"), directory, nodeFlags };
    const results = await Bench.measure(area, plan).finally(() => rmSync(directory, { recursive: true }));
    for (const [index, measured] of results.entries()) rows[index] = [...(rows[index] ?? []), measured];
  }
  console.log(`\n## ${name}, seed ${seed}, in ms\n\n${toMarkdown(scales, rows)}`);
  if (rows.flat().some(({ failure }) => failure)) process.exitCode = 1;
}

// Exiting is what ends the nodes.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

await new Command("wide")
  .description("Times each operation through each door, at usual size and at ten times that. Needs Linux.")
  .addArgument(new Argument("[areas...]", "all, if none is named").choices(AREAS))
  .option("--only <regex>", "the doors and operations to time, beside the steps that fill the node", "")
  .option("--seed <n>", "for the data", Number, randomInt(2 ** 31))
  .option("--scales <list>", "multiples of the usual size", "1,10")
  .option("--profile <directory>", "write a CPU profile of each of the node's threads")
  .action(async (names: string[], flags: Flags) => {
    for (const name of names.length > 0 ? names : AREAS) await runArea(name, flags);
  })
  .parseAsync();
