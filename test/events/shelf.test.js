import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { pack } from "msgpackr";
import { joinFindings } from "#src/operations/event-pages.js";
import { encodeBlock } from "#src/storage/blocks.js";
import { listSegments, readSegment } from "#src/storage/event-segments.js";
import { EventShelf } from "#src/storage/event-shelf.js";
import { ManualClock } from "../support/manual-clock.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("the history's files");
const DAY_MS = 86_400_000;

function openShelf() {
  const clock = new ManualClock();
  const rules = {
    directory: temporaryDirectory(),
    shelf: "losses",
    maxBytes: 2 ** 20,
    maxAgeMs: 3 * DAY_MS,
    reserveBytes: 0,
  };
  const shelf = new EventShelf(clock, rules, []);
  const append = (text) =>
    new Promise((done) =>
      shelf.append({ firstMs: clock.wallMs(), lastMs: clock.wallMs(), packed: Buffer.from(text) }, done),
    );
  const kept = async () => {
    const read = await Promise.all(
      (await listSegments(rules.directory)).map(({ path }) => readSegment(path)),
    );
    return read.flatMap(({ batches }) => batches.map(({ packed }) => String(packed)));
  };
  return { clock, rules, shelf, append, kept };
}

test("what is past its age goes, also when nothing new comes", async () => {
  const { clock, rules, shelf, append, kept } = openShelf();
  await append("old");
  clock.advance(2 * DAY_MS);
  await append("new");
  clock.advance(2 * DAY_MS);
  await shelf.settle();
  assert.deepEqual(await kept(), ["new"]);
  clock.advance(2 * DAY_MS);
  await shelf.close();
  assert.deepEqual(readdirSync(rules.directory), []);
});

test("below the reserve nothing is begun; afterwards writing goes on, and the gap is not claimed as covered", async () => {
  const { clock, rules, shelf, append, kept } = openShelf();
  await append("before");
  clock.advance(DAY_MS);
  rules.reserveBytes = Number.MAX_SAFE_INTEGER;
  assert.match((await append("lost")).message, /below the reserve/);
  const lostAtMs = clock.wallMs();
  clock.advance(1000);
  rules.reserveBytes = 0;
  assert.equal(await append("after"), undefined);
  assert.deepEqual(await kept(), ["before", "after"]);
  const covers = (atMs) => shelf.coverage().some(([, fromMs, toMs]) => fromMs <= atMs && atMs <= toMs);
  assert.deepEqual([covers(lostAtMs), covers(clock.wallMs())], [false, true]);
  await shelf.close();
});

test("writes that fail leave no file, and push nothing out", async () => {
  const { rules, shelf, append, kept } = openShelf();
  rules.maxBytes = 2 ** 16;
  await append("before");
  const handle = await open(shelf.segments[0].path);
  const handles = Object.getPrototypeOf(handle);
  const { appendFile } = handles;
  await handle.close();
  handles.appendFile = () => Promise.reject(new Error("quota exceeded"));
  try {
    for (let count = 0; count < 20; count++) assert.match((await append("x".repeat(5000))).message, /quota/);
  } finally {
    handles.appendFile = appendFile;
  }
  assert.deepEqual([await kept(), readdirSync(rules.directory).length, shelf.bytes], [["before"], 1, 4096]);
  await shelf.close();
});

test("a cut file gives what is whole, a changed byte is named, and so is a later format", async () => {
  const { shelf, append } = openShelf();
  for (const text of ["first", "second"]) await append(text);
  await shelf.close();
  const [{ path }] = shelf.segments;
  const whole = readFileSync(path);
  const read = async (bytes) => {
    writeFileSync(path, bytes);
    const { batches, fault } = await readSegment(path);
    return { texts: batches.map(({ packed }) => String(packed)), fault };
  };
  for (let at = 0; at < whole.length; at++) {
    const texts = at > whole.indexOf("first") + "first".length ? ["first"] : [];
    assert.deepEqual(await read(whole.subarray(0, at)), { texts, fault: undefined }, `cut at ${at}`);
    const changed = await read(whole.map((byte, position) => (position === at ? byte ^ 0x10 : byte)));
    assert.deepEqual(changed.texts, texts);
    assert.match(changed.fault, /damaged at byte/, `changed at ${at}`);
  }
  assert.match((await read(encodeBlock(0, [pack({ format: 2 })]))).fault, /has format 2/);
});

test("a page stops where a node that has more to search stopped", () => {
  const events = (...ids) => ids.map((id) => ({ type: "node", change: "started", id, atMs: 0 }));
  const findings = [
    ["a", { events: events("9", "3") }],
    ["b", { events: events("7"), horizon: "5" }],
  ];
  const page = (limit) => {
    const { events, next } = joinFindings(findings, limit, String);
    return [events.map(({ id }) => id), next];
  };
  assert.deepEqual(page(10), [["9", "7"], "5"]);
  assert.deepEqual(page(1), [["9"], "9"]);
});

test.run();
