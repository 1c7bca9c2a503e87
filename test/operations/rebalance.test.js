import { test } from "uvu";
import * as assert from "uvu/assert";
import { planMoves } from "#src/operations/rebalance.js";

const loads = (counts) => Object.entries(counts).map(([address, connections]) => ({ address, connections }));

test("a node's surplus goes to the least busy nodes", () => {
  assert.equal(planMoves(150, loads({ b: 150, c: 0 })), Array(50).fill("c"));
  const plan = planMoves(100, loads({ b: 20, c: 0 }));
  assert.equal(
    ["b", "c"].map((address) => plan.filter((one) => one === address).length),
    [20, 40],
  );
});

test("nobody is moved for a small gain, or with nowhere to go", () => {
  assert.equal(planMoves(1080, loads({ b: 1000, c: 920 })), []);
  assert.equal(planMoves(5, loads({ b: 0, c: 0 })), []);
  assert.equal(planMoves(500, []), []);
});

test.run();
