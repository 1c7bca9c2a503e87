import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { buildReport, toMarkdown } from "../../dist/bench/report.js";
import { temporaryDirectory } from "../support/server.js";

const test = suite("benchmark runner");

test("the report has medians, ranges and ratios, and no figure for a server that failed", () => {
  const trialsOf = (server, costs) =>
    costs.map((value, index) => ({
      scenario: "register",
      server,
      round: index + 1,
      figures: [
        { name: "cost", value, better: "lower" },
        { name: "rate", value: 600 / value, better: "higher" },
      ],
    }));
  const trials = [
    ...trialsOf("muster", [30, 10, 20]),
    ...trialsOf("slow", [60, 100, 50]),
    ...trialsOf("lossy", [1]),
    { scenario: "register", server: "lossy", round: 2, figures: [], failure: "lost\nan instance" },
  ];
  const contenders = ["muster", "slow", "lossy"].map((name) => ({ name }));
  const plan = { scenarios: [["register"]], contenders, rounds: 3, timing: { duration: 1, overrides: {} } };
  assert.equal(toMarkdown(buildReport(plan, trials)).split("\n").slice(5), [
    "| register | cost | 20 (10–30) | 60 (50–100) **3×** |  |",
    "| register | rate | 30 (20–60) | 10 (6–12) **3×** |  |",
    "",
    "- register, lossy, round 2: FAILED: lost an instance",
  ]);
});

test("servers take turns, a broken launcher is reported, and nothing is left behind", async () => {
  const directory = temporaryDirectory();
  const json = join(directory, "report.json");
  const flags =
    "register --rounds 2 --duration 0.1 --warmup 0 --max-warmup 0 --set connections=2 --set instances=4";
  const args = [
    ...flags.split(" "),
    "--peer",
    `broken=${join(directory, "absent")}`,
    "--data-dir",
    directory,
    "--json",
    json,
  ];
  const main = fileURLToPath(new URL("../../dist/bench/main.js", import.meta.url));
  const failure = await new Promise((resolve) => execFile(process.execPath, [main, ...args], resolve));
  assert.is(failure?.code, 1);
  const { trials } = JSON.parse(readFileSync(json, "utf8"));
  assert.equal(
    trials.map(({ server, failure }) =>
      failure ? `${server} ${failure.match(/ENOENT/) ?? failure}` : server,
    ),
    ["muster", "echo", "broken ENOENT", "muster", "echo"],
  );
  assert.equal(readdirSync(directory), ["report.json"]);
});

test.run();
