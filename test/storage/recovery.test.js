import fc from "fast-check";
import { pack } from "msgpackr";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodeBlock } from "#src/storage/blocks.js";
import { watchFreeSpace } from "#src/storage/free-space.js";
import { nextSnapshotBytes } from "#src/storage/snapshot-files.js";
import { Bench, entriesOf, hardState, snapshotMeta } from "./support.js";

const CHUNKS = [Buffer.alloc(300, "first"), Buffer.alloc(300, "second")];

/** Entries 1 to 30 over three segments or more, and a snapshot at 4. */
function filled() {
  const bench = new Bench();
  bench.open(1400);
  bench.write({ state: hardState(1) });
  for (let index = 1; index <= 30; index += 3) bench.write({ entries: entriesOf(index, 3) });
  bench.saveSnapshot(4, CHUNKS);
  assert.ok(bench.segments().length >= 3);
  return bench;
}

const EVERYTHING = { state: hardState(1), snapshot: snapshotMeta(4), entries: entriesOf(1, 30) };
const usedBytes = (content) => content.findLastIndex((byte) => byte !== 0) + 1;

function assertRefused(bench, finding) {
  const contents = () => bench.disk.list().map((name) => bench.content(name));
  const before = contents();
  assert.throws(
    () => bench.open(),
    (error) => error.code === "cannot-start" && error.message.includes(finding),
  );
  assert.equal(contents(), before);
}

test("a new directory is empty, and stays so over a restart", () => {
  const bench = new Bench();
  for (const _start of [1, 2]) {
    assert.equal(bench.open(), { state: undefined, snapshot: undefined, entries: [] });
  }
});

test("compaction removes whole segments and keeps the state that they held", () => {
  const bench = filled();
  const before = bench.segments();
  bench.compact(4);
  assert.equal(bench.segments(), before);
  bench.saveSnapshot(30, CHUNKS);
  bench.compact(30);
  assert.equal(bench.segments(), before.slice(-1));
  assert.equal(bench.open().state, hardState(1));
});

test("a last batch cut at any byte is dropped, and the log goes on from there", () => {
  for (let lost = 1; lost < 350; lost++) {
    const bench = filled();
    const name = bench.segments().at(-1);
    bench.disk.open(name).truncate(usedBytes(bench.content(name)) - lost);
    assert.equal(bench.open().entries, entriesOf(1, 27));
    bench.write({ entries: entriesOf(28, 1, 2) });
    assert.equal(bench.open().entries, [...entriesOf(1, 27), ...entriesOf(28, 1, 2)]);
  }
});

test("a flipped bit anywhere, even in the last batch, either harms nothing or names its file", () => {
  const bench = filled();
  for (const name of [...bench.segments(), "snapshot"]) {
    const content = bench.content(name);
    let refusals = 0;
    for (let at = 0; at < usedBytes(content); at++) {
      bench.disk.open(name).write(at, [content[at] ^ (1 << (at % 8))]);
      try {
        assert.equal(bench.open(), EVERYTHING);
      } catch (error) {
        assert.match(error.message, new RegExp(`^/memory/${name} is damaged at byte .* move /memory/ aside`));
        refusals++;
      }
      bench.disk.open(name).write(0, content);
    }
    // Only the note that ends a full segment carries nothing.
    assert.ok(refusals > usedBytes(content) - 40);
  }
});

test("zeroed or overwritten stretches after a clean stop never yield a shorter or different log", () => {
  const harm = fc.tuple(fc.nat(), fc.nat(), fc.integer({ min: 1, max: 600 }), fc.constantFrom(0, 0xb7, 0xff));
  const noticedOrHarmless = ([fileChoice, positionChoice, length, byte]) => {
    const bench = filled();
    bench.finish(bench.store.close);
    const names = [...bench.segments(), "snapshot"];
    const name = names[fileChoice % names.length];
    // Harm that also erases every later batch looks the same as a crash.
    const spared = name === bench.segments().at(-1) ? 32 : 0;
    const end = usedBytes(bench.content(name)) - spared;
    const position = positionChoice % end;
    bench.disk.open(name).write(position, Buffer.alloc(Math.min(length, end - position), byte));
    try {
      assert.equal(bench.open(), EVERYTHING);
    } catch (error) {
      assert.is(error.code, "cannot-start");
    }
  };
  fc.assert(fc.property(harm, noticedOrHarmless), { seed: 1, numRuns: 500 });
});

test("a missing segment is named, be it the first, a middle one or the last", () => {
  for (const name of filled().segments()) {
    const bench = filled();
    bench.disk.remove(name);
    assertRefused(bench, `${name} is missing`);
  }
});

test("a directory that lost its whole log, or the snapshot of a compacted one, is refused", () => {
  const withoutLog = filled();
  for (const name of [...withoutLog.segments(), "snapshot"]) withoutLog.disk.remove(name);
  assertRefused(withoutLog, "/memory/log-* is missing");

  const withoutSnapshot = filled();
  withoutSnapshot.saveSnapshot(30, CHUNKS);
  withoutSnapshot.compact(30);
  withoutSnapshot.disk.remove("snapshot");
  assertRefused(withoutSnapshot, "/memory/snapshot is missing");
});

test("a snapshot or a full segment cut short, even between blocks, is refused", () => {
  const sample = filled();
  for (const [name, needless] of [
    ["snapshot", 0],
    [sample.segments()[0], 40],
  ]) {
    const content = sample.content(name);
    for (let size = usedBytes(content) - needless - 1; size >= 0; size--) {
      sample.disk.open(name).truncate(size);
      assert.throws(() => sample.open(), new RegExp(`${name} is damaged`));
    }
    sample.disk.open(name).write(0, content);
  }
});

test("a later release's directory or file is refused as such", () => {
  const laterBlock = encodeBlock(0, [pack({ format: 2 })]);
  for (const [name, content] of [
    ["format", Buffer.from("muster 2\n")],
    ["snapshot", laterBlock],
    ["log-0000000001", laterBlock],
  ]) {
    const bench = filled();
    bench.disk.open(name).write(0, content);
    assertRefused(bench, `${name} has data format 2`);
  }
});

test("an aborted snapshot leaves the stored one, and no file", () => {
  const bench = filled();
  const before = bench.disk.list();
  const writer = bench.snapshots.create(snapshotMeta(9));
  writer.append(Buffer.from("never finished"), () => assert.unreachable());
  writer.abort();
  bench.snapshots.create(snapshotMeta(10)).abort();
  bench.clock.advance();
  assert.equal(bench.disk.list(), before);
  assert.equal(bench.readSnapshot(), CHUNKS);
});

test("the disk is full below the reserve plus a snapshot, until well above it", () => {
  const bench = filled();
  const line = 10_000 + bench.content("snapshot").length;
  const reports = [];
  const needs = { reserveBytes: 10_000, snapshotBytes: () => nextSnapshotBytes(bench.disk) };
  watchFreeSpace(bench.disk, bench.clock, needs, ({ full, freeBytes }) => reports.push([full, freeBytes]));
  for (const free of [line, line - 1, 0, line + 500, line + 2000]) {
    bench.disk.free = free;
    bench.clock.advance(1000);
  }
  assert.equal(reports, [
    [true, line - 1],
    [false, line + 2000],
  ]);
});

test.run();
