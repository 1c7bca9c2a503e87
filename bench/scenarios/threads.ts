import { readdir, readFile } from "node:fs/promises";
import type { Deployment } from "../deployment.js";
import { applyLoad, type Figure, type Scenario, serverCpu } from "../scenario.js";
import { metricsOf, samplesOf } from "./metrics.js";

/** The runtime's own threads, for garbage collection, compiling and file I/O. */
const UNNAMED = "runtime";

type ByThread = Map<string, number>;

interface Snapshot {
  cpuTicks: ByThread;
  requests: ByThread;
}

function add(totals: ByThread, thread: string, amount: number): void {
  totals.set(thread, (totals.get(thread) ?? 0) + amount);
}

function byThread(metrics: string, name: string): { thread: string; tid: string; value: number }[] {
  return samplesOf(metrics, name).map(({ line, value }) => ({
    thread: /[{,]thread="([^"]*)"/.exec(line)?.[1] ?? UNNAMED,
    tid: /[{,]tid="(\d+)"/.exec(line)?.[1] ?? "",
    value,
  }));
}

async function snapshot({ addresses: [address], pids: [pid] }: Deployment): Promise<Snapshot> {
  const metrics = await metricsOf(address as string);
  const names = new Map(byThread(metrics, "muster_thread_info").map(({ tid, thread }) => [tid, thread]));
  if (names.size === 0) throw new Error("the metrics name no threads");
  const taken: Snapshot = { cpuTicks: new Map(), requests: new Map() };
  for (const { thread, value } of byThread(metrics, "muster_requests_total"))
    add(taken.requests, thread, value);
  for (const tid of await readdir(`/proc/${pid}/task`)) {
    const stat = await readFile(`/proc/${pid}/task/${tid}/stat`, "utf8");
    // proc(5): user and system time are the 12th and 13th fields after the name in parentheses.
    const [user, system] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(11);
    add(taken.cpuTicks, names.get(tid) ?? UNNAMED, Number(user) + Number(system));
  }
  return taken;
}

function percentShares(before: ByThread, after: ByThread): [thread: string, percent: number][] {
  const gains = [...after].map(([thread, amount]) => [thread, amount - (before.get(thread) ?? 0)] as const);
  const total = gains.reduce((sum, [, gain]) => sum + gain, 0);
  return gains.map(([thread, gain]): [string, number] => [thread, (100 * gain) / total]).sort();
}

export const threads: Scenario = {
  summary: "each thread's share of the CPU, and each acceptor's share of the requests, while registering",
  nodes: 1,
  kinds: ["muster"],
  async measure(deployment, timing) {
    const snapshots: Snapshot[] = [];
    const result = await applyLoad(deployment, timing, {
      workload: "register",
      ...timing.overrides,
      async onPhase(phase) {
        if (phase === "measuring" || phase === "verifying") snapshots.push(await snapshot(deployment));
      },
    });
    const [before, after] = snapshots as [Snapshot, Snapshot];
    const requests = percentShares(before.requests, after.requests);
    const cpu = percentShares(before.cpuTicks, after.cpuTicks);
    const serial = cpu.filter(([thread]) => thread !== UNNAMED && !after.requests.has(thread));
    const figures: Figure[] = [
      serverCpu(result),
      { name: "busiest acceptor, % of requests", value: Math.max(...requests.map(([, percent]) => percent)) },
      { name: "serial threads, % of CPU", value: serial.reduce((sum, [, percent]) => sum + percent, 0) },
      ...cpu.map(([thread, value]) => ({ name: `${thread}, % of CPU`, value })),
    ];
    return { figures, runs: [result] };
  },
};
