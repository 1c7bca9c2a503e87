import assert from "node:assert/strict";
import fc from "fast-check";
import { pack, unpack } from "msgpackr";
import { test } from "uvu";
import { ConfigMachine } from "#src/config/machine.js";
import { configName } from "#src/model/config.js";
import { CONFIG_TABLES } from "#src/model/config-store.js";
import { wildcardMatcher } from "#src/model/wildcard.js";
import { configCommand } from "../support/config-arbitraries.js";
import { drain, md5 } from "../support/config-commands.js";
import { MemoryConfigStore } from "../support/config-store.js";
import { ManualClock } from "../support/manual-clock.js";

const SEEDED = { seed: 20_240_611, numRuns: 60 };
const SIZE = { minLength: 20, maxLength: 80, size: "max" };
const rowsOf = (machine) => drain(machine.snapshot()).items;
const apply = (machine, command, index) => machine.apply(unpack(pack(command)), index);

function open(disk) {
  const clock = new ManualClock();
  const store = new MemoryConfigStore(clock, disk);
  return { clock, store, machine: new ConfigMachine(store, clock, { changed() {}, replaced() {} }) };
}

function assertConsistent(rows) {
  const tables = Object.fromEntries(CONFIG_TABLES.map((table) => [table, new Map()]));
  for (const [table, key, value] of rows) tables[table].set(key, value);
  const revisions = [...tables.revisions.values()];
  const live = [...tables.heads.values()].flatMap((head) => head.versions);
  const versions = [...live, ...revisions.flatMap(({ before, after }) => [before ?? [], after ?? []].flat())];
  for (const version of versions) assert.equal(md5(tables.contents.get(version.contentId)), version.md5);
  assert.equal(
    tables.contents.size,
    new Set(versions.map(({ contentId }) => contentId)).size,
    "leaked content",
  );

  const bytesOf = (some) => some.reduce((sum, { bytes }) => sum + bytes, 0);
  const counts = new Map();
  for (const [key, head] of tables.heads) {
    const own = revisions.filter((revision) => revision.key === key);
    const indexed = own.map((_, n) => tables.revisionIds.get(`${head.id}:${head.firstSequence + n}`));
    assert.deepEqual(
      indexed,
      own.map(({ id }) => id),
    );
    assert.deepEqual([head.nextSequence - head.firstSequence, head.historyBytes], [own.length, bytesOf(own)]);
    assert.ok(own.length + head.versions.length > 0, "leaked head");
    assert.equal(tables.keysById.get(head.id), key);
    const { namespace } = configName(key);
    if (head.versions.some(({ gray }) => !gray)) counts.set(namespace, (counts.get(namespace) ?? 0) + 1);
  }
  assert.deepEqual([tables.keysById.size, tables.revisionIds.size], [tables.heads.size, revisions.length]);
  const counted = [...tables.namespaces]
    .map(([id, row]) => [id, row.configCount])
    .filter(([, count]) => count);
  assert.deepEqual(new Map(counted), counts);
  const { historyBytes = 0, configCount = 0 } = tables.totals.get(0) ?? {};
  assert.deepEqual(
    [historyBytes, configCount],
    [bytesOf(revisions), live.filter(({ gray }) => !gray).length],
  );
}

test("after any commands every version has its content, nothing is leaked and the counts are right", () => {
  fc.assert(
    fc.property(fc.array(configCommand, SIZE), (commands) => {
      const { machine } = open();
      commands.forEach((command, at) => {
        apply(machine, command, at + 1);
        if (at % 4 === 0) assertConsistent(rowsOf(machine));
      });
    }),
    SEEDED,
  );
});

test("commits, crashes and snapshots at any moment change neither results nor state", () => {
  const event = fc.constantFrom("none", "none", "start commit", "wait", "crash", "install", "open snapshot");
  fc.assert(
    fc.property(fc.array(fc.tuple(configCommand, event), SIZE), (steps) => {
      const steady = open().machine;
      let node = open();
      const snapshots = [];
      steps.forEach(([command, next], at) => {
        const index = at + 1;
        assert.deepEqual(apply(node.machine, command, index), apply(steady, command, index));
        if (next === "start commit") node.machine.store.sync(index, () => {});
        if (next === "wait") node.clock.advance(252);
        if (next === "open snapshot") snapshots.push([node.machine.snapshot(), rowsOf(steady)]);
        if (next === "crash") {
          node = open(node.store.disk);
          for (let redo = node.store.openedAtIndex; redo < index; redo++)
            apply(node.machine, steps[redo][0], redo + 1);
        }
        if (next === "install") {
          const restoration = node.machine.restore(index);
          for (const row of rowsOf(steady)) restoration.add(unpack(pack(row)));
          restoration.finish();
        }
      });
      assert.deepEqual(rowsOf(node.machine), rowsOf(steady));
      for (const [late, expected] of snapshots) assert.deepEqual(drain(late).items, expected);
      assert.equal(node.store.openViews, 0);
    }),
    SEEDED,
  );
});

test("a sync records an index past the last command, and only then calls back", () => {
  const { machine, clock, store } = open();
  const seen = [];
  machine.store.sync(7, () => seen.push(store.disk.index));
  machine.store.sync(9, () => seen.push(store.disk.index));
  clock.advance(100);
  assert.deepEqual(seen, [7, 9]);
});

test("a wildcard pattern matches what the same regular expression does", () => {
  const over = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(over("ab*"), over("ab"), (pattern, name) => {
      assert.equal(
        wildcardMatcher(pattern)(name),
        new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name),
      );
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test.run();
