import { test } from "uvu";
import * as assert from "uvu/assert";
import { Watch } from "#src/watch/watch.js";
import { ManualClock } from "../support/manual-clock.js";

function setUp() {
  const clock = new ManualClock();
  const deliveries = [];
  const watched = [];
  const watch = new Watch(clock, {
    deliver: (topic, interests) => deliveries.push(`${topic} to ${interests.map(({ watcher }) => watcher)}`),
    retryDelayMs: ({ failures }) => (failures < 3 ? 100 : undefined),
    topicWatched: (topic, isWatched) => watched.push(`${topic} ${isWatched}`),
  });
  return { clock, watch, watched, taken: () => deliveries.splice(0) };
}

test("changes during a delivery merge into one more, and hold up no other watcher", () => {
  const { watch, taken } = setUp();
  const slow = watch.add("slow", "t");
  const quick = watch.add("quick", "t");
  for (let change = 0; change < 3; change++) {
    watch.changed("t");
    watch.settle(quick, true);
  }
  assert.equal(taken(), ["t to slow,quick", "t to quick", "t to quick"]);
  watch.settle(slow, true);
  watch.settle(slow, true);
  assert.equal(taken(), ["t to slow"]);
});

test("a failed delivery is retried until the courier gives up, and the next change starts again", () => {
  const { clock, watch, taken } = setUp();
  const interest = watch.add("w", "t");
  watch.changed("t");
  for (let failure = 0; failure < 3; failure++) {
    watch.settle(interest, false);
    clock.advance(100);
  }
  assert.is(taken().length, 3);
  watch.changed("t");
  assert.equal(taken(), ["t to w"]);
});

test("a first delivery goes to the new watcher alone, with the changes made while it waited", () => {
  const { clock, watch, taken } = setUp();
  watch.add("old", "t");
  const interest = watch.add("new", "t", undefined, 50);
  watch.changed("t");
  assert.equal(taken(), ["t to old"]);
  clock.advance(50);
  watch.settle(interest, true);
  assert.equal(taken(), ["t to new"]);
});

test("a watcher that leaves gets no retry and leaves nothing behind", () => {
  const { clock, watch, watched, taken } = setUp();
  watch.add("w", "t");
  const replacement = watch.add("w", "t");
  watch.changed("t");
  watch.settle(replacement, false);
  watch.removeWatcher("w");
  clock.advance(1000);
  assert.equal(taken(), ["t to w"]);
  assert.equal(watched, ["t true", "t false"]);
  assert.is(watch.size, 0);
});

test.run();
