import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { runLoad } from "#src/load/run.js";
import { httpAt, ok } from "../access/support.js";
import { startProcesses } from "../support/process.js";
import { metric } from "../support/server.js";
import { patiently, raftMetric } from "./rig.js";

/** The full form of this test is a minute. */
const SECONDS = Number(process.env.OVERLOAD_SECONDS ?? 5);
const CAP_MB = 512;
/** More than the default limits admit under that cap. The rest of the load waits in the generator. */
const IN_FLIGHT = 12_000;
const TIMES_CAPACITY = 10;
const BEATING = { serviceName: "beating", ip: "127.0.0.1", port: 1 };

/** Kills a node as its container would, once what the kernel cannot reclaim passes the cap. Linux only. */
function capMemory({ child }) {
  const cap = { peakMb: 0, lift: () => clearInterval(timer) };
  const timer = setInterval(() => {
    const status = readFileSync(`/proc/${child.pid}/status`, "utf8");
    const [, kilobytes] = /^RssAnon:\s+(\d+)/m.exec(status);
    cap.peakMb = Math.max(cap.peakMb, Math.round(kilobytes / 1024));
    if (cap.peakMb <= CAP_MB) return;
    console.error(`killed at ${cap.peakMb} MB`);
    cap.lift();
    child.kill("SIGKILL");
  }, 20);
  return cap;
}

test("under ten times its load and a memory cap, a node stays up, keeps leading and recovers", async () => {
  const nodes = await startProcesses(3, { flags: ["--memory-mb", CAP_MB] });
  const caps = nodes.map(capMemory);
  try {
    const leads = await Promise.all(nodes.map((node) => raftMetric(node, "role", '"leader"')));
    const leader = nodes[leads.indexOf(1)];
    const term = await raftMetric(leader, "term");
    const http = httpAt(leader);
    const load = (options) =>
      runLoad({
        workload: "config-publish",
        addresses: [leader.address],
        pids: [leader.child.pid],
        contentBytes: 256,
        warmup: 0,
        verify: false,
        timeout: 120,
        ...options,
      });
    const { perSecond: capacity } = await load({ warmup: 2, duration: 1 });

    await ok(http("POST /v1/ns/instance", BEATING));
    const beats = [];
    let flooding = true;
    const beating = (async () => {
      for (; flooding; await sleep(1000))
        beats.push((await http("PUT /v1/ns/instance/beat", BEATING)).json.code);
    })();
    const flood = await load({
      duration: SECONDS,
      rate: capacity * TIMES_CAPACITY,
      inFlight: IN_FLIGHT,
    }).finally(() => {
      flooding = false;
    });
    await beating;
    const { operations, throttled, unsent, errors } = flood;
    const peakMb = caps.map((cap) => cap.peakMb);
    console.log({ capacity, operations, throttled, unsent, errors, beats: beats.length, peakMb });

    assert.is(errors, 0, flood.firstError);
    assert.ok(throttled > 0, "the load was too light to be shed");
    assert.equal([...new Set(beats)], [10200]);
    for (const node of nodes) assert.is(await raftMetric(node, "term"), term);
    await patiently(async () => assert.ok((await metric(leader, "muster_request_bytes_in_flight")) < 10_000));
    const after = await load({ duration: 1 });
    assert.equal([after.problems, after.throttled], [[], 0]);
  } catch (error) {
    for (const { address, output } of nodes) console.error(`--- ${address}\n${output.slice(-2000)}`);
    throw error;
  } finally {
    for (const cap of caps) cap.lift();
    await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
  }
});

test.run();
