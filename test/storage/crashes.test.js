import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { DiskFault } from "../support/memory-disk.js";
import { Bench, entriesOf, hardState } from "./support.js";

const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant("append"),
      replaced: fc.constantFrom(0, 0, 0, 1, 5, 30),
      count: fc.nat(6),
      bytes: fc.constantFrom(0, 30, 400, 1500),
    }),
  },
  fc.record({ kind: fc.constant("snapshot"), behind: fc.nat(5) }),
  fc.record({ kind: fc.constant("install"), ahead: fc.nat(9) }),
);
const life = fc.record({
  steps: fc.array(step, { maxLength: 25, size: "max" }),
  changesUntilFault: fc.nat(70),
  ending: fc.constantFrom("crash", "crash", "kill"),
});
const randomNumbers = fc.infiniteStream(fc.noBias(fc.nat(999)));
const chunksAt = (index) => [Buffer.alloc(700, `${index} `), Buffer.alloc(0), Buffer.from("last")];

/** What must be on the disk, and what may be there instead because it was being written. */
class Promises {
  kept = { term: undefined, snapshotIndex: 0, entries: [] };
  pending = undefined;

  keep(change, action) {
    this.pending = { ...this.kept, ...change };
    action();
    this.kept = this.pending;
  }

  check({ state, snapshot, entries }) {
    const snapshotIndex = snapshot?.index ?? 0;
    const needed = (log) => log.filter(({ index }) => index > snapshotIndex);
    const found = [this.kept, this.pending].find(
      (promise) =>
        promise?.snapshotIndex === snapshotIndex &&
        promise.term === state?.term &&
        isDeepStrictEqual(needed(promise.entries), needed(entries)),
    );
    assert.ok(found, "the disk holds neither what was acknowledged nor what was being written");
    this.kept = found;
    this.pending = undefined;
  }
}

function run(bench, promises, step) {
  const { snapshotIndex, entries, term = 0 } = promises.kept;
  const lastIndex = Math.max(snapshotIndex, entries.at(-1)?.index ?? 0);
  if (step.kind === "append") {
    const firstIndex = Math.max(snapshotIndex, lastIndex - step.replaced) + 1;
    const added = entriesOf(firstIndex, step.count, term + 1, step.bytes);
    const before = entries.filter(({ index }) => added.length === 0 || index < firstIndex);
    // Raft does the same when a crash came between a snapshot's install and the log's restart.
    const restartAfter = (entries.at(-1)?.index ?? 0) < snapshotIndex ? snapshotIndex : undefined;
    promises.keep({ term: term + 1, entries: [...before, ...added] }, () =>
      bench.write({ state: hardState(term + 1), restartAfter, entries: added }),
    );
    return;
  }
  const index = Math.max(snapshotIndex, 1, lastIndex + (step.ahead ?? -step.behind));
  promises.keep({ snapshotIndex: index }, () => bench.saveSnapshot(index, chunksAt(index)));
  if (step.kind === "install") promises.keep({ entries: [] }, () => bench.write({ restartAfter: index }));
  bench.compact(index);
}

test("power cuts and kills at any moment, recovery included, lose nothing acknowledged", () => {
  let faults = 0;
  const survives = (lives, numbers) => {
    const bench = new Bench(() => numbers.next().value / 1000);
    const promises = new Promises();
    const start = () => {
      const recovered = bench.open();
      promises.check(recovered);
      if (recovered.snapshot) assert.equal(bench.readSnapshot(), chunksAt(recovered.snapshot.index));
    };
    for (const { steps, changesUntilFault, ending } of lives) {
      bench.disk.failAfter(changesUntilFault);
      try {
        start();
        for (const step of steps) run(bench, promises, step);
      } catch (error) {
        if (!(error instanceof DiskFault)) throw error;
        faults++;
      }
      bench.disk[ending]();
    }
    start();
    assert.not(bench.disk.list().some((name) => name.endsWith(".unfinished")));
  };
  const numRuns = Number(process.env.CRASH_RUNS ?? 400);
  fc.assert(fc.property(fc.array(life, { minLength: 3 }), randomNumbers, survives), { seed: 1, numRuns });
  assert.ok(faults > numRuns);
});

test.run();
