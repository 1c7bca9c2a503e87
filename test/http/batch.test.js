import assert from "node:assert/strict";
import { setImmediate as endOfTurn } from "node:timers/promises";
import { test } from "uvu";
import { Batch } from "#src/acceptor/batch.js";

test("requests wait for the end of the turn, but neither many nor a large one, and keep their order", async () => {
  const batch = new Batch();
  const served = [];
  let added = 0;
  const add = (bytes) => {
    const number = added++;
    batch.add(bytes, () => served.push(number));
  };
  while (added < 70) add(100);
  assert.equal(served.length, 64);
  add(2 ** 20);
  add(100);
  assert.equal(served.length, 71);
  await endOfTurn();
  assert.deepEqual(served, [...Array(72).keys()]);
});

test.run();
