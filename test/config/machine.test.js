import assert from "node:assert/strict";
import { test } from "uvu";
import { historyIsDue } from "#src/config/history.js";
import { ConfigMachine } from "#src/config/machine.js";
import { historyPage, lapsedLocks, listNamespaces, search } from "#src/config/queries.js";
import { contentOf, totalsOf } from "#src/config/rows.js";
import { configName, servedVersion } from "#src/model/config.js";
import { drain, md5, originAt, writeOf } from "../support/config-commands.js";
import { MemoryConfigStore } from "../support/config-store.js";
import { ManualClock } from "../support/manual-clock.js";

const KEY = "public+G+app.yaml";
const ALL = { offset: 0, limit: 1000 };
const origin = originAt(1000);

function start() {
  const clock = new ManualClock();
  const changes = [];
  const machine = new ConfigMachine(new MemoryConfigStore(clock), clock, {
    changed: (change) => changes.push(change),
  });
  const { tables } = machine;
  let index = 0;
  const apply = (kind, body) => machine.apply([kind, { origin, ...body }], ++index);
  const served = (key, audience) =>
    servedVersion(tables.get("heads", key)?.versions ?? [], {
      ip: "",
      tag: "",
      labels: new Map(),
      ...audience,
    });
  const text = (version) => version && contentOf(tables, version).toString();
  return {
    tables,
    changes,
    apply,
    served,
    publish: (key, content, fields) => apply("publish", { writes: [writeOf(key, content, fields)] }),
    read: (key, audience) => text(served(key, audience)),
    history: (key) =>
      historyPage(tables, key, ALL).items.map(({ before, after }) => [text(before), text(after)]),
    scan: (read) => drain(tables.scan(read)).result,
    rowCount: (table) => drain(tables.scan((frozen) => frozen.keys(table))).items.length,
  };
}

test("compare-and-set refuses a stale MD5, and creates a config that is absent", () => {
  const { publish, read } = start();
  assert.equal(publish(KEY, "one", { casMd5: md5("anything") }), undefined);
  assert.equal(publish(KEY, "two", { casMd5: md5("one") }), undefined);
  assert.match(publish(KEY, "three", { casMd5: md5("one") }).message, /app\.yaml.*has changed/);
  assert.equal(read(KEY), "two");
});

test("one refused write leaves a whole batch unpublished", () => {
  const { apply, publish, read, changes } = start();
  publish(KEY, "one");
  const writes = [writeOf("public+G+new", "x"), writeOf(KEY, "two", { ifAbsent: true })];
  assert.equal(apply("publish", { writes }).code, "conflict");
  assert.deepEqual([read("public+G+new"), read(KEY), changes.length], [undefined, "one", 1]);
});

test("details stay unless given, and an empty one is cleared", () => {
  const { publish, served, rowCount } = start();
  publish(KEY, "a: 1", {
    type: "yaml",
    details: { appName: "shop", description: "old" },
    encryptedDataKey: "k",
  });
  publish(KEY, "a: 1", { details: { description: "", tags: ["x"] } });
  const { type, details, encryptedDataKey } = served(KEY);
  assert.deepEqual([type, details, encryptedDataKey], ["yaml", { appName: "shop", tags: ["x"] }, ""]);
  assert.equal(rowCount("contents"), 1);
});

test("publishing what is already there adds no history and tells nobody", () => {
  const { publish, history, changes } = start();
  publish(KEY, "one");
  publish(KEY, "one");
  assert.deepEqual([history(KEY), changes.length], [[[undefined, "one"]], 1]);
});

test("different bytes with the same MD5 are a change", () => {
  const { publish, read } = start();
  publish(KEY, "one");
  publish(KEY, "two", { md5: md5("one") });
  assert.equal(read(KEY), "two");
});

test("gray versions are tried by address, then tag, then label, before the main version", () => {
  const { publish, read } = start();
  publish(KEY, "by label", {
    gray: {
      kind: "labels",
      name: "eu",
      labels: [
        ["zone", "eu"],
        ["tier", "web"],
      ],
    },
  });
  publish(KEY, "main");
  publish(KEY, "by tag", { gray: { kind: "tag", tag: "blue" } });
  publish(KEY, "by address", { gray: { kind: "ips", ips: ["10.0.0.7"] } });
  const labels = new Map(Object.entries({ app_zone: "eu", tier: "web" }));
  assert.equal(read(KEY, { ip: "10.0.0.7", tag: "blue", labels }), "by address");
  assert.equal(read(KEY, { tag: "blue", labels }), "by tag");
  assert.equal(read(KEY, { tag: "green", labels }), "by label");
  assert.equal(read(KEY, { labels: new Map([["zone", "eu"]]) }), "main");
});

test("an eleventh gray version is refused, though the ten can still change", () => {
  const { publish } = start();
  const tagged = (tag, content) => publish(KEY, content, { gray: { kind: "tag", tag } });
  for (let n = 0; n < 10; n++) assert.equal(tagged(`t${n}`, "x"), undefined);
  assert.match(tagged("t10", "x").message, /10 gray versions/);
  assert.equal(tagged("t3", "y"), undefined);
});

test("promoting serves the gray content to all without storing it again", () => {
  const { apply, publish, read, served, rowCount } = start();
  publish(KEY, "old");
  publish(KEY, "new", { gray: { kind: "tag", tag: "blue" } });
  assert.equal(apply("promote", { key: KEY, gray: "tag_blue" }), undefined);
  assert.deepEqual(
    [read(KEY), served(KEY, { tag: "blue" }).gray, rowCount("contents")],
    ["new", undefined, 2],
  );
  assert.equal(apply("promote", { key: KEY, gray: "tag_blue" }).code, "not-found");
});

test("removing a config takes its gray versions too, and a rollback brings it back", () => {
  const { apply, publish, read, served, tables } = start();
  publish(KEY, "main", { type: "yaml", details: { appName: "shop" } });
  publish(KEY, "gray", { gray: { kind: "tag", tag: "blue" } });
  apply("remove", { keys: [KEY] });
  assert.equal(read(KEY, { tag: "blue" }), undefined);
  const [removal] = historyPage(tables, KEY, ALL).items;
  assert.equal(
    apply("rollback", { key: "public+G+other", revisionId: removal.id, to: "before" }).code,
    "not-found",
  );
  apply("rollback", { key: KEY, revisionId: removal.id, to: "before" });
  assert.deepEqual([read(KEY), served(KEY).type, served(KEY).details], ["main", "yaml", { appName: "shop" }]);
  apply("rollback", { key: KEY, revisionId: 1, to: "before" });
  assert.equal(read(KEY), undefined);
});

test("an import overwrites, skips or stops at a config that exists", () => {
  const outcomes = { overwrite: [true, true, true], skip: [true, false, true], abort: [true, false] };
  for (const [policy, made] of Object.entries(outcomes)) {
    const { apply, publish, read } = start();
    publish(KEY, "old");
    const writes = ["public+G+a", KEY, "public+G+z"].map((key) => writeOf(key, "new"));
    assert.deepEqual(apply("import", { writes, policy }), made);
    assert.deepEqual([read(KEY), read("public+G+z")], [made[1] ? "new" : "old", made[2] ? "new" : undefined]);
  }
});

test("history past its age goes, and with it every trace of a removed config", () => {
  const { apply, publish, history, read, tables, rowCount } = start();
  publish(KEY, "one");
  publish(KEY, "two");
  publish("public+G+gone", "x");
  apply("remove", { keys: ["public+G+gone"] });
  const lastKeptMs = origin.timeMs + totalsOf(tables).retention.maxAgeMs;
  assert.deepEqual([historyIsDue(tables, lastKeptMs), historyIsDue(tables, lastKeptMs + 1)], [false, true]);
  apply("expire", { nowMs: lastKeptMs + 1, lockIds: [] });
  assert.deepEqual([history(KEY), read(KEY), historyIsDue(tables, Infinity)], [[], "two", false]);
  assert.deepEqual(
    ["heads", "keysById", "contents", "revisions", "revisionIds"].map(rowCount),
    [1, 1, 1, 0, 0],
  );
});

test("a busy config loses its own history, not that of a quiet one", () => {
  const { apply, publish, history } = start();
  apply("setRetention", { maxBytes: 100_000, maxBytesPerConfig: 30_000 });
  publish("public+G+quiet", "x");
  for (let n = 0; n < 200; n++) publish(KEY, String(n).padEnd(5000));
  assert.deepEqual([history("public+G+quiet").length, history(KEY).length], [1, 4]);
});

test("history stays within its total size as writes go on", () => {
  const { apply, publish, tables, rowCount } = start();
  apply("setRetention", { maxBytes: 100_000 });
  for (let n = 0; n < 2000; n++) publish(`public+G+c${n % 50}`, String(n).padEnd(3000));
  assert.ok(totalsOf(tables).historyBytes <= 100_000);
  assert.equal(rowCount("contents"), 50 + rowCount("revisions"));
});

test("a search filters by name, application, tag, type and content, and pages in a stable order", () => {
  const { apply, publish, scan } = start();
  publish("public+B+db.yaml", "host: 数据库\nport: 1", {
    type: "yaml",
    details: { appName: "shop", tags: ["db"] },
  });
  publish("public+A+web.json", "{}", { type: "json", details: { tags: ["web", "edge"] } });
  publish("public+A+db.json", "port", { type: "json" });
  publish("public+AB+db", "x");
  publish("public+A+gray-only", "x", { gray: { kind: "tag", tag: "t" } });
  publish("public+A+removed", "x");
  apply("remove", { keys: ["public+A+removed"] });
  publish("public2+A+db.json", "x");
  const find = (filter, range = ALL) =>
    scan((rows) => search(rows, { namespace: "public", wildcards: true, ...filter }, range));
  const names = (filter, range) =>
    find(filter, range)
      .items.map(configName)
      .map(({ group, dataId }) => `${group}/${dataId}`);
  assert.deepEqual(names({}), ["A/db.json", "A/web.json", "AB/db", "B/db.yaml"]);
  assert.deepEqual(names({}, { offset: 1, limit: 2 }), ["A/web.json", "AB/db"]);
  assert.deepEqual(find({}, { offset: 9, limit: 2 }), { totalCount: 4, items: [] });
  assert.deepEqual(names({ group: "A", dataId: "db*" }), ["A/db.json"]);
  assert.deepEqual(names({ group: "A*", dataId: "*b" }), ["AB/db"]);
  assert.deepEqual(names({ dataId: "db*", wildcards: false }), []);
  assert.deepEqual(names({ appName: "shop" }), ["B/db.yaml"]);
  assert.deepEqual(names({ tags: ["edge", "db"], types: ["json"] }), ["A/web.json"]);
  assert.deepEqual(names({ content: "数据*port" }), ["B/db.yaml"]);
  assert.deepEqual(names({ content: "port*数据" }), []);
});

test("a namespace counts its configs whether or not it was created", () => {
  const { apply, publish, scan } = start();
  const label = { name: "Development", description: "" };
  publish("dev+G+a", "x");
  assert.equal(apply("updateNamespace", { id: "dev", label }).code, "not-found");
  assert.equal(apply("createNamespace", { id: "dev", label }), undefined);
  assert.equal(apply("createNamespace", { id: "dev", label }).code, "conflict");
  assert.equal(apply("createNamespace", { id: "public", label }).code, "conflict");
  const listed = () =>
    scan(listNamespaces).map(({ name, configCount, declared }) => [name, configCount, declared]);
  assert.deepEqual(listed(), [
    ["public", 0, true],
    ["Development", 1, true],
  ]);
  apply("removeNamespace", { id: "dev" });
  assert.deepEqual(listed()[1], ["dev", 1, false]);
  apply("remove", { keys: ["dev+G+a"] });
  assert.equal(listed().length, 1);
});

test("a lock is held until it is released or lapses, and a renewed one survives the sweep", () => {
  const { apply, scan, rowCount } = start();
  const acquire = (lockId, nowMs) => apply("acquireLock", { lockId, nowMs, leaseMs: 100 });
  assert.deepEqual([acquire("a", 0), acquire("a", 99), acquire("b", 0)], [true, false, true]);
  const lockIds = scan((rows) => lapsedLocks(rows, 100, 10));
  assert.deepEqual([lockIds, acquire("a", 100)], [["a", "b"], true]);
  apply("expire", { nowMs: 100, lockIds });
  assert.equal(rowCount("locks"), 1);
  const release = () => apply("releaseLock", { lockId: "a", nowMs: 150 });
  assert.deepEqual([release(), release(), acquire("a", 150)], [true, false, true]);
});

test.run();
