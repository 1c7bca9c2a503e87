import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, encodeIntoCompressedBase64 } from "hdr-histogram-js";
import { htmlReport, mergeResults, parseThreshold } from "muster-registry/load";
import * as assert from "uvu/assert";
import { summarize } from "#src/load/result.js";
import { MUSTER } from "../support/process.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("load results");

/** Four seconds at one rate and one latency. */
function runOf(host, startedMs, perSecond, micros, server) {
  const histogram = build();
  histogram.recordValueWithCount(micros, perSecond * 4);
  const tally = {
    operations: perSecond * 4,
    throttled: 1,
    errors: 0,
    unsent: 0,
    bySecond: Array(4).fill(perSecond),
    latencies: encodeIntoCompressedBase64(histogram),
  };
  const settings = { workload: "register", namespace: host, addresses: ["a:1"], connections: 10, rate: 0 };
  return {
    ...summarize([tally], { startedMs, seconds: 4, generatorCpuMs: 400, server }),
    host,
    settings,
    warmup: { seconds: 0 },
    problems: [],
  };
}

test("merged runs have the percentiles of all their operations, over all their time", () => {
  const merged = mergeResults([
    runOf("a", 0, 95, 1000, { cpuMs: 800, residentBytes: 1 }),
    runOf("b", 1000, 5, 2000),
  ]);
  assert.equal([merged.perSecond, merged.throttled, merged.settings.connections], [80, 2, 20]);
  assert.equal([merged.latencyMs.p90, merged.latencyMs.p99, merged.server.cores], [1, 2, 0.2]);
  assert.equal(merged.bySecond, [95, 100, 100, 100, 5]);
});

test("runs that were not together, or are the same run, are not merged", () => {
  const run = runOf("a", 0, 1, 1);
  assert.throws(() => mergeResults([run, runOf("b", 3000, 1, 1)]), /--start-at/);
  assert.throws(() => mergeResults([run, run]), /twice/);
});

test("a threshold that cannot be checked is missed", () => {
  const isMet = (text) => parseThreshold(text)(runOf("a", 0, 10, 2000)) === undefined;
  const texts = ["p99<3", "p99<2", "p99 <= 2", "per-second>10.5", "per-second>9", "server-cpu<1000"];
  assert.equal(texts.map(isMet), [true, false, true, false, true, false]);
  for (const text of ["p98<1", "p99", "constructor<1"])
    assert.throws(() => parseThreshold(text), /reads like/);
});

test("the report compares with the first run, keeps names as text and loads nothing", () => {
  const name = "</script><b>";
  const page = htmlReport([
    { name: "a", result: runOf("a", 0, 10, 1000) },
    { name, result: runOf(name, 0, 25, 2000) },
  ]);
  assert.match(page, "<td>25 (2.5×)</td>");
  assert.not.match(page, /<b>|<link|<script src/);
  const data = JSON.parse(/application\/json">(.*?)<\/script>/.exec(page)[1]);
  assert.equal([data.names[1], data.throughput[2], data.latency[2].at(-1)], [name, [25, 25, 25, 25], 2]);
});

test("the report tells of a failed run before any figure, and has no row for what nobody measured", () => {
  const page = htmlReport([{ name: "a", result: { ...runOf("a", 0, 10, 1000), problems: ["lost <one>"] } }]);
  assert.match(page, /a FAILED: lost &#60;one&#62;<\/p>\n<div class="runs">/);
  assert.not.match(page, "Server memory");
});

test("the command saves a run, and judges, merges and compares saved ones", async () => {
  const cwd = temporaryDirectory();
  const bench = (line) =>
    new Promise((resolve) =>
      execFile(process.execPath, [MUSTER, "bench", ...line.split(" ")], { cwd }, (error, out, err) =>
        resolve({ code: error?.code ?? 0, out, err }),
      ),
    );
  const server = await startTestServer();
  const small = `--address ${server.address} --connections 2 --instances 4 --duration 0.1 --warmup 0`;
  const run = await bench(`register ${small} --json --threshold max<0`).finally(() => server.stop());
  assert.is(run.code, 2, run.err);
  assert.match(run.err, "max<0 is missed");

  const first = JSON.parse(run.out);
  writeFileSync(join(cwd, "a.json"), `\uFEFF${run.out.replaceAll("\n", "\r\n")}`);
  writeFileSync(
    join(cwd, "b.json"),
    JSON.stringify({ ...first, settings: { ...first.settings, namespace: "other" } }),
  );
  writeFileSync(join(cwd, "c.json"), "{}");
  const merged = await bench("merge a.json b.json --json --threshold per-second>0");
  assert.equal([merged.code, JSON.parse(merged.out).operations], [0, 2 * first.operations]);
  assert.is((await bench("compare a.json b.json --html page.html")).code, 0);
  assert.match(readFileSync(join(cwd, "page.html"), "utf8"), "<th>a</th><th>b</th>");
  await bench("compare a.json ./a.json --html page.html");
  assert.match(readFileSync(join(cwd, "page.html"), "utf8"), "<th>a.json</th><th>./a.json</th>");
  assert.match((await bench("merge a.json c.json")).err, "c.json is not a result");
});

test.run();
