import assert from "node:assert";
import { Chance } from "./chance.js";
import { SimCluster } from "./cluster.js";
import { Nemesis } from "./nemesis.js";

const FAULTY_MS = 5000;

/** So small that a few dozen writes fill windows, take snapshots and outrun followers. */
function tinyLimits(chance) {
  return {
    batchBytes: chance.pick([1, 700, 5000]),
    windowBytes: chance.pick([500, 2000, 20_000]),
    uncommittedBytes: 4000,
    retainedBytes: chance.pick([0, 1000, 20_000]),
    snapshotAfterBytes: chance.pick([1500, 5000]),
    logBytes: 12_000,
  };
}

/** One random life of a cluster: faults under load, then healing. Throws at the first broken promise. */
export function runSeed(seed, Workload, onTrace) {
  const setup = new Chance(~seed);
  const limits = tinyLimits(setup);
  const chunkBytes = setup.pick([30, 1000]);
  const cluster = new SimCluster({ seed, Workload, limits, chunkBytes, clockDrift: 0.15, onTrace });
  const { chance, network, workload } = cluster;
  network.encodes = chance.odds(0.02);
  network.lossRate = chance.pick([0, 0, 0.02, 0.15]);
  network.stragglerRate = chance.pick([0, 0.02, 0.2]);
  const syncMs = chance.pick([2, 2, 40]);
  for (const node of cluster.add(chance.pick([1, 2, 3, 3, 3, 3, 4, 5]))) {
    node.syncMs = syncMs;
    node.start();
  }
  const nemesis = new Nemesis(cluster);

  while (cluster.nowMs < (Workload.faultyMs ?? FAULTY_MS)) {
    const node = chance.pick(cluster.running);
    if (node) workload.act(node);
    cluster.run(chance.spread(0.05, 600));
  }

  cluster.trace("world", "healing");
  nemesis.heal();
  cluster.settle();
  workload.verify();
  assert.equal(cluster.invariants.histories.size, 1, "a second cluster formed");
  const [{ leaders, entries }] = cluster.invariants.histories.values();
  return { steps: cluster.scheduler.steps, elections: leaders.size, commits: entries.length };
}
