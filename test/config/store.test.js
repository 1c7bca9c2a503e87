import assert from "node:assert/strict";
import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ConfigMachine } from "#src/config/machine.js";
import { LmdbConfigStore } from "#src/storage/config-store.js";
import { ConfigStoreFile } from "#src/storage/config-store-file.js";
import { originAt, writeOf } from "../support/config-commands.js";
import { eventually } from "../support/eventually.js";
import { ManualClock } from "../support/manual-clock.js";
import { suite } from "../support/uvu.js";

const test = suite("config store");
let directory;
let store;

const commit = (rows, index) => new Promise((resolve) => store.commit(rows, index, resolve));
const files = () => readdirSync(directory).filter((name) => name.endsWith(".mdb"));

async function reopen(whileClosed) {
  await store.close();
  await whileClosed?.();
  store = new LmdbConfigStore(directory);
}

test.before.each(() => {
  directory = mkdtempSync(join(tmpdir(), "muster-config-"));
  store = new LmdbConfigStore(directory);
});

test.after.each(async () => {
  await store.close();
  rmSync(directory, { recursive: true });
});

test("a commit that is encoded over several turns is whole, or absent if the store closes first", async () => {
  const rowsOf = (value) => Array.from({ length: 1200 }, (_, key) => ["revisions", key, value]);
  await commit(rowsOf("first"), 1);
  store.commit(rowsOf("second"), 2, assert.fail);
  await reopen();
  assert.equal(store.openedAtIndex, 1);
  for (const [table, key, value] of rowsOf("first")) assert.equal(store.get(table, key), value);
});

test("rows and their index come back after a restart", async () => {
  const large = Buffer.alloc(3 * 2 ** 20, "配置");
  await commit(
    [
      ["contents", 1, large],
      ["heads", "a", { n: 1 }],
      ["heads", "b", { n: 2 }],
    ],
    5,
  );
  await commit([["heads", "a", undefined]], 8);
  await reopen();
  assert.deepEqual(
    [store.openedAtIndex, store.get("heads", "a"), store.get("heads", "b")],
    [8, undefined, { n: 2 }],
  );
  assert.ok(large.equals(store.get("contents", 1)));
});

test("a view keeps its moment, and sorts keys as JavaScript does", async () => {
  const names = ["a+G+x", "a+G+x.y", "a+G-1+x", "a-b+G+x", "a+g+X", "A+G+x", "1+2+3"];
  await commit(
    [...names.map((name) => ["heads", name, 1]), ...[10, 9, 0, 2 ** 40].map((id) => ["contents", id, 1])],
    1,
  );
  const view = store.view();
  await commit(
    [
      ["heads", "a+G+x", 2],
      ["heads", "a+G+z", 2],
    ],
    2,
  );
  assert.deepEqual([...view.keys("heads", "a+")], names.filter((name) => name >= "a+").sort());
  assert.deepEqual([...view.keys("heads", "b"), ...view.keys("locks"), ...view.keys("locks", "a")], []);
  assert.deepEqual([...view.keys("contents")], [0, 9, 10, 2 ** 40]);
  assert.deepEqual([view.get("heads", "a+G+x"), store.get("heads", "a+G+x")], [1, 2]);
  view.release();
});

test("a crash in the middle of a replacement leaves the old rows", async () => {
  await commit([["heads", "old", 1]], 3);
  const replacement = store.replace(50);
  replacement.add(["heads", "new", 1]);
  await new Promise((resolve) => replacement.drain(resolve));
  await reopen();
  assert.deepEqual(
    [store.openedAtIndex, store.get("heads", "old"), store.get("heads", "new")],
    [3, 1, undefined],
  );
  assert.equal(files().length, 1);
});

test("a replacement takes over at once, while a reader finishes on the old rows", async () => {
  await commit(
    [
      ["heads", "old", 1],
      ["heads", "older", 1],
    ],
    3,
  );
  const view = store.view();
  const keys = view.keys("heads")[Symbol.iterator]();
  assert.equal(keys.next().value, "old");
  const overtaken = commit([["heads", "late", 1]], 4);
  store.replace(40).add(["heads", "abandoned", 1]);
  const replacement = store.replace(50);
  replacement.add(["heads", "new", 1]);
  replacement.finish();
  await overtaken;
  assert.deepEqual([keys.next().value, keys.next().done, store.get("heads", "new")], ["older", true, 1]);
  view.release();
  await eventually(() => assert.equal(files().length, 1));
  await reopen();
  assert.deepEqual([store.openedAtIndex, [...store.view().keys("heads")]], [50, ["new"]]);
});

test("the store closes under a reader that never finished", async () => {
  await commit(
    [
      ["heads", "a", 1],
      ["heads", "b", 1],
    ],
    3,
  );
  store.view().keys("heads")[Symbol.iterator]().next();
  await reopen();
  assert.equal(store.get("heads", "b"), 1);
});

test("a flipped byte is never served, and stops the next start with the way back", async () => {
  await commit([["contents", 1, Buffer.from("password=correct")]], 1);
  await reopen(() => {
    const path = join(directory, files()[0]);
    const bytes = readFileSync(path);
    bytes[bytes.indexOf("correct")] ^= 1;
    writeFileSync(path, bytes);
  });
  assert.throws(() => store.get("contents", 1), /1\.mdb is damaged/);
  await assert.rejects(reopen(), {
    code: "cannot-start",
    message: /1\.mdb is damaged.*start the node empty/,
  });
});

test("a file that is not a store is refused by name", async () => {
  const overwrite = () => writeFileSync(join(directory, "1.mdb"), Buffer.alloc(65_536, 7));
  await assert.rejects(reopen(overwrite), { code: "cannot-start", message: /1\.mdb cannot be opened/ });
});

const manyRows = () => Array.from({ length: 500 }, (_, id) => ["contents", id, Buffer.alloc(900, id)]);
const asAfterTwoCrashes = () => writeFileSync(join(directory, "unclosed"), "2");

function ruinPages(byte) {
  const path = join(directory, "1.mdb");
  writeFileSync(path, readFileSync(path).fill(byte, 2 ** 18, 2 ** 18 + 2 ** 16));
}

test("a page of zeros is reported as damage, not as rows that are absent", async () => {
  await commit(manyRows(), 1);
  await reopen(() => ruinPages(0));
  assert.throws(() => {
    for (const [table, id] of manyRows()) assert.ok(store.get(table, id));
  }, /1\.mdb is damaged/);
});

test("a file that was cut short stops the start with its name and the way back", async () => {
  await commit(manyRows(), 1);
  await store.close();
  const path = join(directory, "1.mdb");
  for (const bytes of [statSync(path).size - 16_384, 100_000]) {
    truncateSync(path, bytes);
    assert.throws(() => new LmdbConfigStore(directory), {
      code: "cannot-start",
      message: /1\.mdb cannot be opened: .*start the node empty/,
    });
  }
});

test("after crashes in a row a sound file opens, and one with ruined pages is named", async () => {
  await commit(manyRows(), 7);
  await reopen(asAfterTwoCrashes);
  assert.equal(store.openedAtIndex, 7);
  assert.equal(readFileSync(join(directory, "unclosed"), "utf8"), "1");
  const ruin = () => {
    ruinPages(0xa5);
    asAfterTwoCrashes();
  };
  await assert.rejects(reopen(ruin), { code: "cannot-start", message: /1\.mdb cannot be opened/ });
});

test("a file of another format is refused and left alone", async () => {
  const stampAsNewer = async () => {
    const file = new ConfigStoreFile(join(directory, "1.mdb"), assert.fail);
    file.commitNow([], { formatVersion: 2, index: 1 });
    await file.close();
  };
  await assert.rejects(reopen(stampAsNewer), { code: "cannot-start", message: /has format 2/ });
  assert.deepEqual(files(), ["1.mdb"]);
});

test("under endless rewriting the file stops growing", async () => {
  const machine = new ConfigMachine(store, new ManualClock(), { changed() {} });
  let index = 0;
  machine.apply(["setRetention", { maxBytes: 2 ** 20 }], ++index);
  const sizeAfter = async (commits) => {
    for (let left = commits; left > 0; left--) {
      for (let n = 0; n < 100; n++) {
        const writes = [writeOf(`public+G+c${n}`, String(index).padEnd(200 + ((index * 7919) % 9000)))];
        machine.apply(["publish", { writes, origin: originAt(0) }], ++index);
      }
      await new Promise((resolve) => machine.store.sync(index, resolve));
    }
    return statSync(join(directory, files()[0])).size;
  };
  const [settled, later] = [await sizeAfter(10), await sizeAfter(20)];
  assert.ok(later < settled * 1.5, `it grew from ${settled} to ${later} bytes`);
  assert.equal(machine.tables.backlogBytes, 0);
});

test.run();
