import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TaskThread } from "#src/runtime/task-thread.js";
import { suite } from "../support/uvu.js";

const test = suite("a thread for occasional tasks");
const TASKS = `
  export const echo = (value) => value;
  export const exit = () => process.exit(3);
  export const hang = () => { for (;;); };
`;
let directory;
let entry;
let thread;

test.before.each(() => {
  directory = mkdtempSync(join(tmpdir(), "muster-tasks-"));
  entry = pathToFileURL(join(directory, "tasks.mjs"));
  writeFileSync(entry, TASKS);
  thread = new TaskThread({ entry, idleMs: 10_000, taskMs: 60_000 });
});

test.after.each(async () => {
  await thread.stop();
  rmSync(directory, { recursive: true });
});

test("a task that waits is run, though the one before it ends the thread", async () => {
  const [first, second] = [thread.run("exit"), thread.run("echo", 7)];
  await assert.rejects(first, /exited with code: 3/);
  assert.equal(await second, 7);
});

test("a task fails with the cause if the thread cannot start, and the next tries again", async () => {
  writeFileSync(entry, `throw new Error("cannot load");`);
  await assert.rejects(thread.run("echo", 1), /cannot load/);
  writeFileSync(entry, TASKS);
  assert.equal(await thread.run("echo", 2), 2);
});

test("stopping fails the task that runs and those that wait", async () => {
  await thread.run("echo", 1);
  const outcomes = Promise.allSettled([thread.run("hang"), thread.run("hang")]);
  await new Promise(setImmediate);
  await thread.stop();
  assert.deepEqual(
    (await outcomes).map(({ status }) => status),
    ["rejected", "rejected"],
  );
});

test.run();
