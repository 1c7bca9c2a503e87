/* A run's start, its login, and workloads of users' own that go wrong. */

import { rejects } from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { runLoad } from "muster-registry/load";
import * as assert from "uvu/assert";
import { serveHttp, stopAll } from "../client/stand-ins.js";
import { MUSTER } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("load runs");
test.after.each(stopAll);

/** None of these workloads connects to it. */
const UNUSED_ADDRESS = "127.0.0.1:1";
const PASSES = "{ lanes: [async () => {}], verify: async () => {} }";

function workloadOf(prepare) {
  const file = join(temporaryDirectory(), "own.mjs");
  writeFileSync(file, `export default { once: true, async prepare(shard) { ${prepare} } };`);
  return file;
}

const run = (prepare, options) =>
  runLoad({ workload: workloadOf(prepare), addresses: [UNUSED_ADDRESS], ...options });

test("a run waits for its time to start, and keeps its data alive meanwhile", async () => {
  const waiting = `return { ...${PASSES}, keepAlive: async () => { throw new Error("kept alive"); } };`;
  const kept = rejects(run(waiting, { startAtMs: Date.now() + 60_000 }), /kept alive/);
  const startAtMs = Date.now() + 3000;
  // On a busy machine preparing can take longer than that, which must fail the run and not start it late.
  await run(`return ${PASSES};`, { startAtMs }).then(
    ({ startedMs }) => assert.ok(startedMs >= startAtMs),
    ({ message }) => assert.match(message, "after the time to start"),
  );
  await kept;
});

test("a time to start that has passed, or has no zone, is refused before any preparing", async () => {
  const workload = workloadOf('throw new Error("prepared");');
  for (const [time, stderr] of [
    ["2020-01-31T12:00:00+08:00", /the time to start has passed/],
    ["2099-01-31T12:00:00", /with its zone/],
  ]) {
    const flags = [workload, "--address", UNUSED_ADDRESS, "--start-at", time];
    await rejects(promisify(execFile)(process.execPath, [MUSTER, "bench", ...flags]), { stderr });
  }
});

test("a run logs in by the route that Nacos 2 has too", async () => {
  const address = await serveHttp((url) =>
    url === "/nacos/v1/auth/login" ? [200, '{"accessToken":"t","tokenTtl":60}'] : [404, ""],
  );
  const prepare = `if (shard.headers.accessToken === "t") return ${PASSES};`;
  const { problems } = await run(prepare, { addresses: [address], login: { username: "a", password: "p" } });
  assert.equal(problems, []);
});

test("a workload that is misshapen, exits or hangs ends the run with the cause", async () => {
  const interruption = new AbortController();
  const onPhase = (phase) => phase === "measuring" && setImmediate(() => interruption.abort());
  const hangs = `return { ...${PASSES}, lanes: [() => new Promise(() => {})] };`;
  await Promise.all([
    rejects(run("return { lanes: [async () => {}] };"), /must return { lanes, verify }/),
    rejects(run("process.exit(3);"), /exited with code 3/),
    rejects(run('throw "a bare text";'), /a bare text/),
    rejects(run("}"), /could not load .*own.mjs/),
    rejects(run(hangs, { timeout: 0.05, signal: interruption.signal, onPhase }), /interrupted/),
  ]);
});

test("what a workload prints stays out of the result", async () => {
  const workload = workloadOf(`console.log("hello"); return ${PASSES};`);
  const flags = [workload, "--address", UNUSED_ADDRESS, "--json"];
  const { stdout } = await promisify(execFile)(process.execPath, [MUSTER, "bench", ...flags]);
  assert.is(JSON.parse(stdout).operations, 1);
});

test.run();
