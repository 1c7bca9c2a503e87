import { Command } from "commander";
import { ADMIN_PASSWORD, WITH_LOGIN } from "../access/support.js";
import { startTestServer } from "../support/server.js";
import { readRecordings, writeRecordings } from "./recordings.js";
import { AT_ONCE_ON_MUSTER, check, describe, mapAtMost, record } from "./runner.js";
import { sequencesFor } from "./sequences/index.js";
import { openTarget } from "./target.js";

const command = new Command("differential")
  .description(
    "Sends the same calls to a Nacos and a Muster, and compares. Both must be throwaway servers with login on.",
  )
  .argument("<nacos>", "host:port, or a file that --record wrote")
  .argument("[muster]", "host:port; without it, a node is started")
  .option("--major <version>", "of that Nacos: 2 or 3", Number, 2)
  .option("--password <text>", "of the user nacos, on both", ADMIN_PASSWORD)
  .option("--first-seed <n>", "the first seed", Number, 1)
  .option("--seeds <n>", "how many seeds", Number, 10)
  .option("--only <pattern>", "only the sequences whose names match", (text) => new RegExp(text), /./)
  .option("--at-once <n>", "sequences under way on Nacos", Number, 40)
  .option("--lag-ms <n>", "how long Nacos may take to show a write", Number, 900)
  .option(
    "--retries <n>",
    "times that a sequence which differs is sent to Nacos again, with twice the lag",
    Number,
    1,
  )
  .option("--record <file>", "keep the replies of Nacos")
  .parse();
const [nacosAddress, musterAddress] = command.args;
const { major, password, firstSeed, seeds, only, atOnce, lagMs, retries, record: file } = command.opts();

const PATIENCE_MS = 2000;

const unaccepted = ({ found }) => found.filter(({ accepted }) => !accepted);
const wanted = ({ name }) => only.test(name);

const node = musterAddress ? undefined : await startTestServer({ ...WITH_LOGIN, adminPassword: password });
const nacos = nacosAddress.endsWith(".gz") ? undefined : await openTarget(nacosAddress, major, password);
const muster = await openTarget(musterAddress ?? node.address, major, password);

const results = new Map();
let due = (nacos ? sequencesFor(major, firstSeed, seeds) : readRecordings(nacosAddress)).filter(wanted);
for (let round = 0; round <= (nacos ? retries : 0) && due.length > 0; round++) {
  const recordings = nacos
    ? await mapAtMost(atOnce, due, (one) => record(nacos, one, lagMs * 2 ** round))
    : due;
  await mapAtMost(AT_ONCE_ON_MUSTER, recordings, async (recording) => {
    results.set(recording.name, { recording, ...(await check(muster, recording, PATIENCE_MS)) });
  });
  due = due.filter(({ name }) => unaccepted(results.get(name)).length > 0);
  console.log(`Round ${round + 1}: ${due.length} of ${recordings.length} sequences differ.`);
}
await node?.stop();

const all = [...results.values()].sort((a, b) => a.recording.name.localeCompare(b.recording.name));
if (file)
  writeRecordings(
    file,
    all.map(({ recording }) => recording),
  );

const kinds = new Map();
for (const difference of all.flatMap(unaccepted)) {
  const { step, field } = difference;
  const kind = `${step.call} ${field} ${step.spoiled ?? ""}`;
  if (!kinds.has(kind)) kinds.set(kind, difference);
}
for (const kind of [...kinds.keys()].sort()) console.log(describe(kinds.get(kind)));
const compared = all.reduce((sum, result) => sum + result.compared, 0);
console.log(
  `${all.length} sequences, ${compared} replies compared, ${kinds.size} kinds of difference that are not accepted.`,
);
process.exitCode = kinds.size > 0 || compared === 0 ? 1 : 0;
