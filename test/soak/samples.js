import { readdirSync } from "node:fs";
import { httpAt, ok } from "../access/support.js";
import { bytesIn } from "../support/server.js";

const SAMPLE_MS = 5000;
const SAMPLES_PER_LINE = 12;

async function measure(survivor, nodes) {
  const { text } = await ok(httpAt(survivor)("GET /actuator/prometheus"));
  const rowsOf = (metric) => [...text.matchAll(new RegExp(`^${metric}(?:{(.*)})? (\\S+)$`, "gm"))];
  const sumOf = (metric) => rowsOf(metric).reduce((sum, row) => sum + Number(row[2]), 0);
  const connections = sumOf("muster_connections");
  const values = {
    resident: sumOf("process_resident_memory_bytes"),
    connections,
    "descriptors beside connections": readdirSync(`/proc/${survivor.child.pid}/fd`).length - connections,
  };
  for (const [, labels, bytes] of rowsOf("muster_heap_used_bytes"))
    values[`heap of ${labels.match(/thread="(.*?)"/)[1]}`] = Number(bytes);
  for (const { name, dataDir } of nodes) values[`disk of ${name}`] = bytesIn(dataDir);
  return values;
}

/** The memory and descriptors of the node that is never stopped, and every node's disk, until the run ends. */
export async function takeSamples(run, survivor) {
  const samples = [];
  while (!run.isOver) {
    const values = await run.insist("a sample", () => measure(survivor, run.nodes));
    if (samples.push({ seconds: run.elapsedSeconds, values }) % SAMPLES_PER_LINE === 1) {
      const shown = ([name, value]) => `${name} ${value > 1e4 ? `${(value / 1e6).toFixed(1)} MB` : value}`;
      run.say(Object.entries(values).map(shown).join(", "));
    }
    await run.pause(SAMPLE_MS);
  }
  return samples;
}
