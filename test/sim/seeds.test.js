import { test } from "uvu";
import * as assert from "uvu/assert";
import { runSeed } from "./run.js";
import { WORKLOADS } from "./workloads/index.js";

const SEEDS = 60;

for (const [name, Workload] of Object.entries(WORKLOADS)) {
  test(`the ${name} workload keeps its promises under random faults`, () => {
    for (let seed = 1; seed <= (Workload.suiteSeeds ?? SEEDS); seed++) {
      try {
        runSeed(seed, Workload);
      } catch (error) {
        error.message += `\nReplay with: npm run sim -- --workload ${name} --seed ${seed}`;
        throw error;
      }
    }
  });

  test(`a seed replays the same run of the ${name} workload`, () => {
    const replay = (seed) => {
      const lines = [];
      return { counts: runSeed(seed, Workload, (line) => lines.push(line)), lines };
    };
    assert.equal(replay(7), replay(7));
    assert.not.equal(replay(7).lines, replay(8).lines);
  });
}

test("a follower whose log is full of uncommitted entries is not left behind", () => {
  assert.ok(runSeed(55_588, WORKLOADS.ledger).commits > 0);
});

test.run();
