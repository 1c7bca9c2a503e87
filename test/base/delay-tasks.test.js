import { test } from "uvu";
import * as assert from "uvu/assert";
import { DelayTasks } from "#src/base/delay-tasks.js";
import { ManualClock } from "../support/manual-clock.js";

function setUp() {
  const clock = new ManualClock();
  const runs = [];
  const policy = { minWindowMs: 10, maxWindowMs: (key) => (key === "large" ? 80 : 20) };
  const tasks = new DelayTasks(clock, policy, (key) => runs.push(`${key}@${clock.nowMs}`));
  const churn = (key, durationMs) => {
    for (let ms = 0; ms < durationMs; ms++) {
      tasks.schedule(key);
      clock.advance(1);
    }
  };
  return { clock, runs, tasks, churn };
}

test("requests of one turn merge into a run that does not wait", () => {
  const { clock, runs, tasks } = setUp();
  for (const key of ["a", "b", "a"]) tasks.schedule(key);
  clock.advance(1000);
  assert.equal(runs, ["a@0", "b@0"]);
});

test("churn widens the window up to the key's own cap, and the last request is not lost", () => {
  const { clock, runs, churn } = setUp();
  churn("large", 200);
  clock.advance(1000);
  assert.equal(runs, ["large@0", "large@10", "large@30", "large@70", "large@150", "large@230"]);
});

test("a quiet spell frees the key and narrows its window again", () => {
  const { clock, runs, tasks, churn } = setUp();
  churn("small", 40);
  clock.advance(60);
  assert.is(tasks.size, 0);
  churn("small", 2);
  clock.advance(100);
  assert.equal(runs, ["small@0", "small@10", "small@30", "small@50", "small@100", "small@110"]);
});

test.run();
