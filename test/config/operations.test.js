import assert from "node:assert/strict";
import { test } from "uvu";
import { ServerError } from "#src/base/errors.js";
import { MAX_CONTENT_BYTES } from "#src/model/config.js";
import * as catalog from "#src/operations/config-catalog.js";
import { listenToConfigs, pollConfigs, queryConfig } from "#src/operations/config-clients.js";
import { cloneConfigs, exportConfigs, importConfigs } from "#src/operations/config-transfer.js";
import * as writes from "#src/operations/config-writes.js";
import { FUZZY_OPERATIONS } from "#src/operations/fuzzy.js";
import { acquireLock, releaseLock } from "#src/operations/locks.js";
import * as namespaces from "#src/operations/namespaces.js";
import { drain, md5 } from "../support/config-commands.js";
import { Peer, Rig } from "./rig.js";

const A = { group: "G", dataId: "a" };
const entry = (dataId, content = "new", fields = {}) => ({ group: "G", dataId, content, ...fields });

test("content comes back byte for byte, under either name of the default namespace", async () => {
  const rig = new Rig();
  const content = '\ufeff  名称: "值"\r\n\ttab\u0000 😀 \\n \n\n';
  await rig.publish("a", content, { namespace: "" });
  const { version, content: bytes } = await rig.run(queryConfig, { ...A, namespace: "public" });
  assert.deepEqual([bytes, version.md5], [Buffer.from(content), md5(content)]);
  assert.equal((await rig.run(catalog.getConfig, A)).content, content);
  assert.equal(await rig.read("a", { namespace: "dev" }), undefined);
});

test("a malformed write names its field and never reaches the log", async () => {
  const rig = new Rig();
  const cases = [
    [{ content: " \r\n" }, /^content may not be blank/],
    [{ content: undefined }, /^content is required/],
    [{ content: "a\ud83d" }, /^content holds half/],
    [{ content: "配".repeat(MAX_CONTENT_BYTES / 3 + 1) }, /^content is larger/],
    [{ dataId: "" }, /^dataId is required/],
    [{ dataId: "a+b" }, /^dataId may hold only/],
    [{ dataId: "d".repeat(257) }, /^dataId is longer than 256/],
    [{ group: "g".repeat(129) }, /^group is longer than 128/],
    [{ namespace: "a.b" }, /^namespace may hold only/],
    [{ tag: "t".repeat(17) }, /^tag is longer than 16/],
    [{ description: "d".repeat(129) }, /^description is longer than 128/],
    [{ configTags: "a,b,c,d,e,f" }, /^configTags has more than 5/],
    [{ configTags: "t".repeat(65) }, /^configTags.0 is longer than 64/],
    [{ schema: "s".repeat(32_769) }, /^schema is longer/],
    [{ grayLabels: { name: "n", labels: [] } }, /^grayLabels.labels may not be empty/],
  ];
  for (const [fields, message] of cases)
    await assert.rejects(rig.publish("a", "x", fields), { code: "invalid", message });
  assert.deepEqual(rig.entries, []);
});

test("a detail saved with a byte-order mark is the same as one without", async () => {
  const rig = new Rig();
  const schema = JSON.stringify({ title: "t".repeat(100) });
  for (const marks of ["\ufeff\ufeff", "\ufeff", ""]) await rig.publish("a", "x", { schema: marks + schema });
  assert.equal((await rig.run(catalog.listHistory, A)).totalCount, 1);
});

test("several configs are published in one entry, all or none", async () => {
  const rig = new Rig();
  await rig.publish("a", "old");
  const batch = (casMd5) =>
    rig.run(writes.publishConfigs, { configs: [entry("b"), entry("a", "new", { casMd5 })] });
  await assert.rejects(batch(md5("other")), { code: "conflict" });
  assert.equal(await rig.read("b"), undefined);
  await batch(md5("old"));
  assert.deepEqual([await rig.read("a"), await rig.read("b"), rig.entries.length], ["new", "new", 3]);
  const refused = (configs, message) =>
    assert.rejects(rig.run(writes.publishConfigs, { configs }), { message });
  await refused([entry("a"), entry("a", "x", { namespace: "public" })], /names a config twice/);
  await refused(
    ["a", "b"].map((name) => entry(name, "x".repeat(6 * 2 ** 20))),
    /bytes together/,
  );
  await refused([entry("a"), entry("b", "")], /configs.1.content is required/);
});

test("history tells who changed what, from where and when, and a rollback adds to it", async () => {
  const rig = new Rig();
  await rig.publish("a", "one", { srcUser: "first" });
  rig.clock.advance(5000);
  await rig.publish("a", "two", { srcUser: "second" });
  const { totalCount, items } = await rig.run(catalog.listHistory, { ...A, pageSize: 1 });
  assert.deepEqual(
    [totalCount, items[0].origin],
    [2, { user: "second", ip: "10.0.0.1", timeMs: rig.clock.wallMs() }],
  );
  await rig.run(writes.rollBackConfig, { ...A, revisionId: items[0].id });
  const newest = await rig.run(catalog.getRevision, A);
  assert.deepEqual([newest.contentBefore, newest.contentAfter, await rig.read("a")], ["two", "one", "one"]);
  await assert.rejects(rig.run(catalog.getRevision, { group: "G", dataId: "b", revisionId: 1 }), {
    code: "not-found",
  });
  assert.deepEqual(
    rig.events.map(({ change, user }) => `${change} ${user}`),
    ["created first", "updated second", "updated "],
  );
});

test("the leader expires old history and lapsed locks through the log, and is then quiet", async () => {
  const rig = new Rig();
  await rig.run(catalog.setRetention, { maxAgeMs: 1000 });
  for (let n = 0; n < 1500; n++) await rig.publish("a", `v${n}`);
  await rig.run(acquireLock, { key: "job", leaseMs: 10 });
  rig.consensus.view.role = "follower";
  await rig.settle(10_000);
  assert.equal((await rig.run(catalog.listHistory, A)).totalCount, 1500);
  rig.consensus.view.role = "leader";
  await rig.settle(10_000);
  const { usedBytes, maxBytes } = await rig.run(catalog.getRetention);
  assert.deepEqual([usedBytes, maxBytes, await rig.read("a")], [0, 512 * 2 ** 20, "v1499"]);
  assert.deepEqual(
    drain(rig.machine.snapshot()).items.filter(([table]) => table === "locks"),
    [],
  );
  const entryCount = rig.entries.length;
  await rig.settle(10_000);
  assert.equal(rig.entries.length, entryCount);
});

test("a gray version reaches only its audience, until it is promoted or abandoned", async () => {
  const rig = new Rig();
  await rig.publish("a", "main", { betaIps: "" });
  await rig.publish("a", "beta", { betaIps: "10.0.0.7, 10.0.0.8", tag: "ignored" });
  await rig.publish("a", "blue", { tag: "blue" });
  await rig.publish("a", "eu", { grayLabels: { name: "eu", labels: [["zone", "eu"]] } });
  assert.equal(await rig.read("a", { tag: "blue" }, new Peer("10.0.0.8")), "beta");
  assert.equal(await rig.read("a", {}, new Peer("10.0.0.7")), "beta");
  assert.equal(await rig.read("a", {}, new Peer("10.0.0.2", { "app_Vipserver-Tag": "blue" })), "blue");
  assert.equal(await rig.read("a", {}, undefined, { "vipserver-tag": "green" }), "main");
  assert.equal(await rig.read("a", { tag: "green" }), undefined);
  assert.equal(await rig.read("a", {}, new Peer("10.0.0.2", { app_zone: "eu" })), "eu");
  const beta = await rig.run(catalog.getGray, { ...A, gray: "beta" });
  assert.deepEqual([beta.content, beta.gray.ips], ["beta", ["10.0.0.7", "10.0.0.8"]]);
  await rig.run(writes.promoteGray, { ...A, gray: "label_eu" });
  await rig.run(writes.removeConfig, { ...A, gray: "beta" });
  assert.equal(await rig.read("a", {}, new Peer("10.0.0.7")), "eu");
  assert.deepEqual(
    (await rig.run(catalog.listGrays, A)).map(({ gray }) => gray),
    [{ kind: "tag", tag: "blue" }],
  );
});

test("a beta list with no address in it releases the content to nobody", async () => {
  const rig = new Rig();
  await rig.publish("a", "risky", { betaIps: " , " });
  assert.equal(await rig.read("a"), undefined);
});

test("a search pages with contents, and its ids lead back to the configs", async () => {
  const rig = new Rig();
  for (let n = 100; n < 700; n++) await rig.publish(`c${n}`, `value ${n}`.padEnd(10_000), { type: "YAML" });
  const search = { dataId: "c*", wildcards: true, types: "yaml,json", withContent: true, pageSize: 500 };
  const first = await rig.run(catalog.searchConfigs, search);
  const second = await rig.run(catalog.searchConfigs, { ...search, pageNo: 2 });
  assert.deepEqual([first.totalCount, first.pageSize, second.items.length], [600, 500, 100]);
  for (const [at, { content }] of [...first.items, ...second.items].entries())
    assert.equal(content.trim(), `value ${100 + at}`);
  const found = await rig.run(catalog.findConfigs, { ids: [second.items[0].id, 99_999] });
  assert.deepEqual(
    found.map(({ dataId, content }) => [dataId, content]),
    [["c600", undefined]],
  );
  await rig.run(writes.removeConfigs, { configs: found });
  assert.equal((await rig.run(catalog.searchConfigs, { content: "value 60" })).totalCount, 9);
});

test("a long search lets a write through, and answers from the moment it began", async () => {
  const rig = new Rig();
  for (let n = 0; n < 200; n++) await rig.publish(`c${n}`, "x");
  rig.clock.monotonicMs = () => rig.clock.nowMs++;
  const search = rig.run(catalog.searchConfigs, {}).then(({ totalCount }) => `found ${totalCount}`);
  await rig.run(catalog.getConfig, A);
  await rig.publish("late", "x");
  assert.equal(await Promise.race([search, rig.read("late")]), "x");
  assert.equal(await search, "found 200");
});

test("an import reports each entry that it skipped or refused, across log entries", async () => {
  const configs = [entry("bad name"), ...Array.from({ length: 600 }, (_, n) => entry(`c${n}`))];
  const expected = { overwrite: [600, 0, 1], skip: [599, 1, 1], abort: [300, 299, 2] };
  for (const [policy, counts] of Object.entries(expected)) {
    const rig = new Rig();
    await rig.publish("c300", "old");
    const { imported, skipped, failed } = await rig.run(importConfigs, { configs, policy });
    assert.deepEqual([imported, skipped.length, failed.length], counts);
    assert.match(failed[0].reason, /dataId may hold only/);
    assert.equal(await rig.read("c599"), policy === "abort" ? undefined : "new");
  }
});

test("a clone keeps the content, type and details, and an export lists them", async () => {
  const rig = new Rig();
  await rig.publish("a", "k: 值\r\n", {
    type: "yaml",
    appName: "shop",
    configTags: "x,y",
    encryptedDataKey: "key",
  });
  await rig.run(namespaces.createNamespace, { id: "dev", name: "dev" });
  const configs = [{ source: A, dataId: "b" }, { source: { group: "G", dataId: "absent" } }];
  const { imported, failed } = await rig.run(cloneConfigs, { namespace: "dev", configs });
  assert.deepEqual([imported, failed.map(({ dataId }) => dataId)], [1, ["absent"]]);
  const [{ dataId, content, type, details, encryptedDataKey }] = await rig.run(exportConfigs, {
    namespace: "dev",
  });
  assert.deepEqual(
    [dataId, content, type, details, encryptedDataKey],
    ["b", "k: 值\r\n", "yaml", { appName: "shop", tags: ["x", "y"] }, "key"],
  );
});

test("namespaces are created, renamed and removed, but not the default one", async () => {
  const rig = new Rig();
  const id = await rig.run(namespaces.createNamespace, { id: "", name: "Development" });
  await rig.publish("a", "x", { namespace: id });
  await rig.run(namespaces.updateNamespace, { id, name: "开发", description: "d" });
  const [, listed] = await rig.run(namespaces.listNamespaces);
  assert.deepEqual(listed, { id, name: "开发", description: "d", configCount: 1, declared: true });
  await assert.rejects(rig.run(namespaces.createNamespace, { id: "PUBLIC", name: "n" }), {
    code: "conflict",
  });
  await assert.rejects(rig.run(namespaces.createNamespace, { name: "a@b" }), { code: "invalid" });
  await assert.rejects(rig.run(namespaces.removeNamespace, { id: "public" }), {
    message: /default namespace/,
  });
  await rig.run(namespaces.removeNamespace, { id });
  assert.deepEqual(
    [(await rig.run(namespaces.getNamespace, { id })).declared, await rig.read("a", { namespace: id })],
    [false, "x"],
  );
});

test("a lease defaults to 30 seconds and is capped at 30 minutes", async () => {
  const rig = new Rig();
  for (const [leaseMs, heldMs] of [
    [-1, 30_000],
    [2 ** 40, 1_800_000],
  ]) {
    const key = `锁 ${leaseMs}`;
    assert.equal(await rig.run(acquireLock, { key, leaseMs }), true);
    rig.clock.wallOffsetMs += heldMs - 1;
    assert.equal(await rig.run(acquireLock, { key }), false);
    rig.clock.wallOffsetMs += 1;
    assert.deepEqual(
      [await rig.run(acquireLock, { key }), await rig.run(releaseLock, { key })],
      [true, true],
    );
  }
});

const listens = [{ ...A, namespace: "dev" }, A];
const READS = [
  [queryConfig, A],
  [listenToConfigs, { listens }],
  [pollConfigs, { listens, holdMs: 0 }],
  [FUZZY_OPERATIONS.config.watch, { groupKeyPattern: "public>>*>>*" }],
  [catalog.searchConfigs, { content: "secret" }],
  [catalog.getConfig, A],
  [catalog.listGrays, A],
  [catalog.getGray, { ...A, gray: "beta" }],
  [catalog.listHistory, A],
  [catalog.getRevision, A],
  [catalog.getRetention],
  [exportConfigs, {}],
  [cloneConfigs, { namespace: "dev", configs: [{ source: A }] }],
];

test("without a leader every read fails, even of a config that is cached", async () => {
  const rig = new Rig();
  await rig.publish("a", "x");
  await rig.read("a");
  rig.consensus.readBarrier = () => Promise.reject(new ServerError("unavailable", "no leader"));
  const unclaimed = [
    [catalog.findConfigs, { ids: [1] }],
    [namespaces.listNamespaces],
    [namespaces.getNamespace, {}],
  ];
  for (const [operation, input] of [...READS, ...unclaimed]) {
    await assert.rejects(rig.run(operation, input, new Peer()), { code: "unavailable" }, operation.name);
  }
});

test("a grant on one namespace opens nothing in another, wherever in a list it is named", async () => {
  const rig = new Rig();
  await rig.publish("a", "secret");
  await rig.run(listenToConfigs, { listens }, new Peer());
  rig.allows = ({ resource }) => resource.namespace === "dev";
  const configs = [entry("a", "x", { namespace: "dev" }), entry("a")];
  const refused = [
    ...READS,
    [catalog.listListeners, A],
    [catalog.setRetention, {}],
    [writes.publishConfig, entry("a")],
    [writes.publishConfigs, { configs }],
    [writes.removeConfig, A],
    [writes.removeConfigs, { configs }],
    [writes.promoteGray, { ...A, gray: "beta" }],
    [writes.rollBackConfig, { ...A, revisionId: 1 }],
    [importConfigs, { configs }],
    [cloneConfigs, { configs: [{ source: configs[0] }] }],
    [namespaces.createNamespace, { name: "n" }],
    [namespaces.updateNamespace, { id: "dev", name: "n" }],
    [namespaces.removeNamespace, { id: "dev" }],
    [acquireLock, { key: "k" }],
    [releaseLock, { key: "k" }],
  ];
  for (const [operation, input] of refused)
    await assert.rejects(rig.run(operation, input, new Peer()), { code: "denied" }, operation.name);
  assert.deepEqual(await rig.run(catalog.findConfigs, { ids: [1] }), []);
  assert.deepEqual(
    (await rig.run(catalog.listListensOf, { ip: "10.0.0.2" })).map(({ namespace }) => namespace),
    ["dev"],
  );
  await rig.publish("b", "makes the namespace exist", { namespace: "dev" });
  await rig.run(importConfigs, {
    namespace: "dev",
    configs: [entry("a", "x", { namespace: "public" })],
    policy: "overwrite",
  });
  rig.allows = () => true;
  assert.equal(await rig.read("a"), "secret");
});

test.run();
