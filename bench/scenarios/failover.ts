import { setTimeout as sleep } from "node:timers/promises";
import { retry } from "../../src/load/waiting.js";
import { cycle } from "../../src/load/workload.js";
import { openStore, type Store } from "../contenders.js";
import type { Deployment } from "../deployment.js";
import { NACOS_PROTOCOL, type Scenario } from "../scenario.js";
import type { ServerProcess } from "../server-process.js";

/** Longer than a write takes, and shorter than any server's election timeout. */
const PROBE_FREEZE_MS = 200;
const WARMING_WRITES = 30;
const TIMEOUT_MS = 60_000;
const LEAST_ATTEMPT_GAP_MS = 5;
/** Attempts thin out as the outage lasts, or they would fill a slow server's queues. This is the precision. */
const ATTEMPT_GAP_SHARE = 0.04;

/** Needs no vendor's API: the leader is the one node without which a write cannot finish. */
async function findLeader(deployment: Deployment, stores: Store[]): Promise<number> {
  const needed: number[] = [];
  for (const index of stores.keys()) {
    deployment.node(index).freeze();
    const write = cycle(stores, index + 1).write("leader-probe", String(performance.now()));
    const [outcome] = await Promise.allSettled([Promise.race([write, sleep(PROBE_FREEZE_MS, "stalled")])]);
    deployment.node(index).thaw();
    await write;
    if (outcome.status === "fulfilled" && outcome.value === "stalled") needed.push(index);
  }
  if (needed.length !== 1)
    throw new Error(`cannot tell the leader: writes stalled without ${needed.length} nodes`);
  return cycle(needed, 0);
}

/** Starts new writes without waiting for earlier ones, which may be stuck on their way to the old leader. */
async function firstAcknowledged(stores: Store[], prefix: string): Promise<{ key: string; afterMs: number }> {
  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;
  const acknowledged: { key: string; afterMs: number }[] = [];
  for (let attempt = 0; acknowledged.length === 0; attempt++) {
    if (elapsedMs() > TIMEOUT_MS) throw new Error(`no write was acknowledged within ${TIMEOUT_MS} ms`);
    const key = `${prefix}-${attempt}`;
    cycle(stores, attempt)
      .write(key, key)
      .then(
        () => acknowledged.push({ key, afterMs: elapsedMs() }),
        () => "refusals are what an outage looks like",
      );
    await sleep(Math.max(LEAST_ATTEMPT_GAP_MS, elapsedMs() * ATTEMPT_GAP_SHARE));
  }
  return cycle(acknowledged, 0);
}

function failover(summary: string, fault: (leader: ServerProcess) => unknown): Scenario {
  return {
    summary,
    nodes: 3,
    kinds: [...NACOS_PROTOCOL, "etcd"],
    servers: "faults",
    async measure(deployment) {
      await deployment.start();
      await deployment.settle();
      const { kind } = deployment.contender;
      const stores = await Promise.all(
        deployment.addresses.map((address) => openStore(kind, address, TIMEOUT_MS)),
      );
      try {
        for (let count = 0; count < WARMING_WRITES; count++)
          await cycle(stores, count).write("warming", String(count));
        const leader = await retry(() => findLeader(deployment, stores), TIMEOUT_MS, PROBE_FREEZE_MS);
        const survivors = stores.filter((_, index) => index !== leader);
        const faulted = fault(deployment.node(leader));
        const { key, afterMs } = await firstAcknowledged(survivors, `outage-${Date.now()}`);
        await faulted;
        for (const survivor of survivors) {
          const check = async (): Promise<void> => {
            if ((await survivor.read(key)) !== key) throw new Error("the acknowledged write cannot be read");
          };
          await retry(check, TIMEOUT_MS, PROBE_FREEZE_MS);
        }
        return { figures: [{ name: "next acknowledged write, ms", value: afterMs, better: "lower" }] };
      } finally {
        await Promise.all(stores.map((store) => store.close()));
      }
    },
  };
}

export const leaderKilled = failover("the leader is killed", (leader) => leader.stop("SIGKILL"));
export const leaderFrozen = failover("the leader is frozen", (leader) => leader.freeze());
