import assert from "node:assert";
import { Command } from "commander";
import { MusterClient } from "muster-registry/client";
import { ADMIN_PASSWORD, logIn, ok } from "../access/support.js";
import { Chance } from "../sim/chance.js";
import { wholeNumber } from "../support/arguments.js";
import { startProcesses } from "../support/process.js";
import { judgeLevels, LEAST_SECONDS } from "./levels.js";
import { Providers } from "./providers.js";
import { restartAtRandom, watchExit } from "./restarts.js";
import { Run } from "./run.js";
import { takeSamples } from "./samples.js";
import { Writes } from "./writes.js";

const { seconds, seed } = new Command("npm run soak --")
  .description("Runs three real nodes under mixed load, kills and restarts. Needs Linux.")
  .option("--seconds <duration>", `levels are judged from ${LEAST_SECONDS} up`, wholeNumber, 3600)
  .option("--seed <seed>", "fixes the order of the faults, though not their timing", wholeNumber, 1)
  .parse()
  .opts();

/** Limits that the load reaches within minutes, so that whatever still grows afterwards is a leak. */
const HISTORY_BYTES = 4 * 2 ** 20;
const env = {
  MUSTER_SNAPSHOT_AFTER_KB: "1024",
  MUSTER_MEMORY_MB: "512",
  MUSTER_ACCEPTORS: "1",
  MUSTER_AUTH: "on",
  MUSTER_ADMIN_PASSWORD: ADMIN_PASSWORD,
  MUSTER_TOKEN_TTL_SECONDS: String(seconds + 3600),
};

const nodes = await startProcesses(3, { env });
const [survivor, ...mortals] = nodes;
nodes.forEach((node, index) => {
  node.name = "abc"[index];
  watchExit(node);
});
// The checks run side by side, and whichever fails first ends the run here.
process.on("uncaughtException", (error) => {
  for (const { name, output } of nodes) {
    const lines = output.split("\n").filter((line) => !line.includes('"audit"'));
    console.error(`--- ${name}\n${lines.slice(-30).join("\n")}`);
  }
  console.error(error, `\nFAILED with seed ${seed}, at ${new Date().toISOString()}.`);
  process.exit(1);
});

const admin = await logIn(survivor);
await ok(admin("PUT /v3/muster/config/retention", { maxBytes: HISTORY_BYTES }));

/** One that is bound to each node and speaks the stock protocol, and one that moves and uses the lane. */
const consumers = [...nodes.map((node) => [node]), nodes].map((among) => {
  const client = new MusterClient({
    servers: among.map(({ address }) => address),
    username: "nacos",
    password: ADMIN_PASSWORD,
    lane: among.length > 1,
    cacheDir: false,
    timeoutMs: 20_000,
    // Listening afresh would hide a lost notice.
    relistenMs: 2 ** 31 - 1,
    onWarning() {},
  });
  return Object.assign(client, { name: `the consumer on ${among.map(({ name }) => name).join(", ")}` });
});

const run = new Run(nodes, admin.token, seconds);
const loads = [Writes, Providers].map((Load, index) => new Load(run, new Chance(~seed - index), consumers));
const [samples] = await Promise.all([
  takeSamples(run, survivor),
  restartAtRandom(run, new Chance(seed), survivor, mortals),
  ...loads.map((load) => load.work()),
]);
run.say("checking every key on every node, and waiting for the last providers to expire");
await Promise.all(loads.map((load) => load.verify()));

const { counts } = run;
const levels = judgeLevels(samples, seconds);
console.table(counts);
console.table(levels);
const checked =
  counts["config writes checked on every node"] + counts["persistent instance writes checked on every node"];
const followed = counts["gRPC providers followed"] + counts["heartbeat providers followed"];
assert.ok(
  checked > (counts["writes not acknowledged"] ?? 0),
  "too few writes were acknowledged to prove anything",
);
assert.ok(
  followed > (counts["providers excused for a lapse"] ?? 0),
  "too few providers kept up to prove anything",
);
console.log("No acknowledged write was lost, no live provider was missing, and no ghost is left.");
if (seconds < LEAST_SECONDS) {
  console.log(`Levels were NOT JUDGED: that takes ${LEAST_SECONDS} s or more.`);
} else {
  const growing = levels.filter(({ isLevel }) => !isLevel).map(({ name }) => name);
  assert.ok(growing.length === 0, `still growing: ${growing.join("; ")}`);
  console.log("Memory, descriptors and disk levelled off.");
}
process.exit(0);
