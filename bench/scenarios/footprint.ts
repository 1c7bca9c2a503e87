import { setTimeout as sleep } from "node:timers/promises";
import { SeededData } from "../../src/load/data.js";
import type { Result } from "../../src/load/result.js";
import { usageOf } from "../../src/load/usage.js";
import { inParallel, retry } from "../../src/load/waiting.js";
import { cycle, times } from "../../src/load/workload.js";
import { withStore } from "../contenders.js";
import type { Deployment } from "../deployment.js";
import { applyLoad, type Figure, memory, NACOS_PROTOCOL, type Scenario, serverCpu } from "../scenario.js";

const BASE_INSTANCES = 10_000;
const STORED = { configs: 100_000, contentBytes: 512, readBackEvery: 100, timeoutMs: 30_000 };

async function timeToReady(start: () => Promise<void>): Promise<Figure> {
  const startMs = performance.now();
  await start();
  return { name: "start to ready, s", value: (performance.now() - startMs) / 1000, better: "lower" };
}

export const idle: Scenario = {
  summary: "start to ready on an empty data directory, then memory and CPU with no clients",
  nodes: 1,
  kinds: NACOS_PROTOCOL,
  servers: "fresh",
  async measure(deployment, { duration, warmup }) {
    await deployment.wipe();
    const ready = await timeToReady(() => deployment.start());
    await deployment.settle();
    await sleep(warmup * 1000);
    const before = await usageOf(deployment.pids);
    await sleep(duration * 1000);
    const { cpuMs, residentBytes } = await usageOf(deployment.pids);
    const cpu: Figure = {
      name: "CPU, % of a core",
      value: (cpuMs - before.cpuMs) / duration / 10,
      better: "lower",
    };
    return { figures: [ready, memory("memory", residentBytes), cpu] };
  },
};

/** Growth is counted from a warmed server with 10,000 instances, which leaves out compiled code and buffers. */
export function capacity(instances: number): Scenario {
  return {
    summary: `memory and cost per registration with ${instances.toLocaleString("en-US")} instances, against 10,000`,
    nodes: 1,
    kinds: NACOS_PROTOCOL,
    servers: "fresh",
    async measure(deployment, timing) {
      // A process keeps the memory that earlier load made it take.
      if (deployment.warmed.size > 0) await deployment.wipe();
      const spec = { workload: "capacity", instances, ...timing.overrides };
      const base = await applyLoad(deployment, timing, { ...spec, instances: BASE_INSTANCES });
      const full = await applyLoad(deployment, timing, { ...spec, maxWarmup: 0 });
      const bytes = ({ server }: Result): number => server?.residentBytes as number;
      const bytesEach = (bytes(full) - bytes(base)) / (spec.instances - BASE_INSTANCES);
      return {
        figures: [
          memory("memory", bytes(full)),
          { name: "growth, bytes/instance", value: bytesEach, better: "lower" },
          serverCpu(full),
          { name: "CPU/op ÷ that at 10,000", value: serverCpu(full).value / serverCpu(base).value },
        ],
        runs: [base, full],
      };
    },
  };
}

const storedConfigs = new WeakMap<Deployment, [key: string, content: string][]>();

export const restart: Scenario = {
  summary: "start to serving with 100,000 configs of 512 bytes",
  nodes: 1,
  kinds: NACOS_PROTOCOL,
  servers: "stored configs",
  async measure(deployment, { seed, overrides }) {
    const { kind } = deployment.contender;
    const address = cycle(deployment.addresses, 0);
    let configs = storedConfigs.get(deployment);
    if (!configs) {
      const data = new SeededData(seed);
      const { configs: count, contentBytes } = { ...STORED, ...overrides };
      const made = times(count, (index): [string, string] => [`stored-${index}`, data.content(contentBytes)]);
      await deployment.start();
      await deployment.settle();
      await withStore(
        kind,
        address,
        (store) => inParallel(made, (config) => store.write(...config)),
        STORED.timeoutMs,
      );
      await deployment.settle();
      storedConfigs.set(deployment, made);
      configs = made;
    }
    const awaitServed = (wanted: [string, string][]): Promise<void> =>
      withStore(kind, address, (store) =>
        inParallel(wanted, ([key, content]) => {
          const check = async (): Promise<void> => {
            if ((await store.read(key)) !== content) throw new Error(`${key} was not kept over the restart`);
          };
          return retry(check, STORED.timeoutMs, 20);
        }),
      );

    await deployment.stop("SIGTERM");
    const newest = configs.slice(-1);
    const ready = await timeToReady(() => deployment.start().then(() => awaitServed(newest)));
    await awaitServed(configs.filter((_, index) => index % STORED.readBackEvery === 0));
    return { figures: [ready, memory("memory", (await usageOf(deployment.pids)).residentBytes)] };
  },
};
