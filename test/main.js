/*
 * Runs each uvu file in a process of its own, so that one which fails with a server still open
 * can neither hang the run nor disturb the next. Arguments are files or folders.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** These need more than Node.js, and run only when named. */
const APART = ["console", "deploy", "package", "interop", "faults"].map((folder) => join("test", folder));
/** Such a file runs with no other beside it, as what it asserts does not hold for nodes that are starved of CPU. */
const ALONE = ".alone.test.js";
const FILE_DEADLINE_MS = 300_000;
const EXIT_DEADLINE_MS = 15_000;

function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true })
    .filter((name) => name.endsWith(".test.js"))
    .map((name) => join(path, name))
    .sort();
}

async function runFile(file, job) {
  const startedMs = performance.now();
  const child = spawn(process.execPath, [file], {
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, NO_COLOR: "1", TEST_JOB: job },
  });
  let output = "";
  const endAfter = (delayMs, complaint) =>
    setTimeout(() => {
      output += `\n${complaint}\n`;
      child.kill();
    }, delayMs);
  const timers = [endAfter(FILE_DEADLINE_MS, "The tests did not finish in time.")];
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
      if (text.includes("  Duration:"))
        timers.push(endAfter(EXIT_DEADLINE_MS, "The tests left something open."));
    });
  }
  const [code] = await once(child, "close");
  timers.forEach(clearTimeout);

  const count = (label) => Number(output.match(new RegExp(`^  ${label}: +(\\d+)`, "m"))?.[1] ?? 0);
  const passed = count("Passed");
  const skipped = count("Skipped");
  const failed = Math.max(count("Total") - passed, Number(code !== 0 || passed + skipped === 0));
  const seconds = ((performance.now() - startedMs) / 1000).toFixed(1);
  console.log(
    `${failed ? "FAILED" : "ok    "} ${file}: ${passed} passed${skipped ? `, ${skipped} SKIPPED` : ""} in ${seconds} s`,
  );
  if (failed) console.log(output);
  else for (const reason of output.match(/^SKIPPED: .*/gm) ?? []) console.log(`       ${reason}`);
  if (failed && code === 0) console.log("If a hook threw, `suite` from test/support/uvu.js shows why.\n");
  return { passed, failed, skipped };
}

const named = process.argv.slice(2);
const files =
  named.length > 0
    ? named.flatMap(filesIn)
    : filesIn("test").filter((file) => !APART.some((folder) => file.startsWith(folder)));
const totals = { passed: 0, failed: 0, skipped: 0 };

async function runAll(queue, job = 0) {
  for (const file of queue) {
    for (const [outcome, count] of Object.entries(await runFile(file, job))) totals[outcome] += count;
  }
}

const shared = files.filter((file) => !file.endsWith(ALONE)).values();
await Promise.all(
  Array.from({ length: Number(process.env.TEST_JOBS ?? 2) }, (_, job) => runAll(shared, job)),
);
await runAll(files.filter((file) => file.endsWith(ALONE)));
console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
