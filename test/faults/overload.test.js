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
/** A generator that shares the cores cannot fill the default budget: the transport holds it back first. */
const FLAGS = ["--memory-mb", 512, "--max-bytes-in-flight", 2 ** 20, "--acceptors", 1];
/** Several times that budget, but under the 2,048 calls that may be half received, past which streams are reset. */
const IN_FLIGHT = 1800;
const TIMES_CAPACITY = 10;
const BEATING = { serviceName: "beating", ip: "127.0.0.1", port: 1 };

test("under ten times its load, a node with small heaps stays up, keeps leading and recovers", async () => {
  const nodes = await startProcesses(3, { flags: FLAGS });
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
    const { operations, throttled, unsent, errors, server } = flood;
    console.log({ capacity, operations, throttled, unsent, errors, beats: beats.length, server });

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
    await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
  }
});

test.run();
