import assert from "node:assert/strict";
import { test } from "uvu";
import { listListeners } from "#src/operations/config-catalog.js";
import { listenToConfigs, pollConfigs, stopListening } from "#src/operations/config-clients.js";
import { ConfigListeners } from "#src/operations/config-listeners.js";
import { publishConfigs, removeConfig } from "#src/operations/config-writes.js";
import { FUZZY_OPERATIONS } from "#src/operations/fuzzy.js";
import { MAX_MATCHES } from "#src/operations/fuzzy-matches.js";
import { md5 } from "../support/config-commands.js";
import { Peer, Rig } from "./rig.js";

const A = { group: "G", dataId: "a" };
const holding = (content, namespace = "") => ({
  listens: [{ ...A, namespace, md5: content && md5(content) }],
});

async function told(rig, peer, afterMs = 0) {
  await rig.settle(afterMs);
  await rig.settle();
  return peer.takePushes();
}

const tenantsTold = async (...args) => (await told(...args)).map(({ tenant }) => tenant);

test("each listener hears of a change in its own spelling of the namespace", async () => {
  const rig = new Rig();
  const peer = new Peer();
  assert.deepEqual(await rig.run(listenToConfigs, holding(null, ""), peer), []);
  assert.deepEqual(await rig.run(listenToConfigs, holding("x", "public"), peer), [
    { ...A, namespace: "public" },
  ]);
  await rig.publish("a", "one");
  assert.deepEqual(await tenantsTold(rig, peer), ["", "public"]);
  await rig.run(stopListening, holding(null, ""), peer);
  await rig.run(removeConfig, A);
  assert.deepEqual(await tenantsTold(rig, peer), ["public"]);
  rig.services.connectionClosed(peer, "server-stopping");
  assert.equal(rig.services.configListeners.watch.size, 0);
});

test("a listener is left quiet by a gray version for others and by a change of details", async () => {
  const rig = new Rig();
  const [inside, outside] = [new Peer("10.0.0.7"), new Peer("10.0.0.8")];
  await rig.publish("a", "main");
  for (const peer of [inside, outside]) await rig.run(listenToConfigs, holding("main"), peer);
  await rig.publish("a", "beta", { betaIps: "10.0.0.7" });
  await rig.publish("a", "main", { description: "new" });
  assert.deepEqual([await tenantsTold(rig, inside), await tenantsTold(rig, outside)], [[""], []]);
  assert.deepEqual(await rig.run(listenToConfigs, holding(await rig.read("a", {}, inside)), inside), []);
  const listed = (await rig.run(listListeners, A)).map((listen) => [listen.ip, listen.md5]);
  assert.deepEqual(listed.sort(), [
    ["10.0.0.7", md5("beta")],
    ["10.0.0.8", md5("main")],
  ]);
});

test("a change that is undone is told again, as the client may have fetched it meanwhile", async () => {
  const rig = new Rig();
  const peer = new Peer();
  await rig.publish("a", "one");
  await rig.run(listenToConfigs, holding("one"), peer);
  for (const content of ["two", "one"]) {
    await rig.publish("a", content);
    assert.deepEqual(await tenantsTold(rig, peer), [""]);
  }
});

test("a notice that is not acked is sent again, but not for ever", async () => {
  const rig = new Rig();
  const peer = Object.assign(new Peer(), { acks: false });
  await rig.run(listenToConfigs, holding(null), peer);
  await rig.publish("a", "one");
  let count = 0;
  for (let second = 0; second < 70; second++) count += (await told(rig, peer, 1000)).length;
  assert.equal(count, 50);
});

for (const language of ["Go", "Python"]) {
  test(`a ${language} SDK is told again until it listens again, and then of the next change at once`, async () => {
    const rig = new Rig();
    const [forgetful, java] = [language, "Java"].map((name) =>
      Object.assign(new Peer(), { clientVersion: `Nacos-${name}-Client:v2.3.5` }),
    );
    const counts = async (afterMs) => [
      (await told(rig, forgetful, afterMs)).length,
      java.takePushes().length,
    ];
    for (const peer of [forgetful, java]) await rig.run(listenToConfigs, holding(null), peer);
    await rig.publish("a", "one");
    assert.deepEqual(await counts(0), [1, 1]);
    assert.deepEqual(await counts(1000), [1, 0]);
    await rig.run(listenToConfigs, holding("one"), forgetful);
    await rig.publish("a", "two");
    assert.deepEqual(await counts(0), [1, 1]);
    await rig.run(listenToConfigs, holding("two"), forgetful);
    assert.deepEqual(await counts(5000), [0, 0]);
  });
}

test("a full acceptor refuses new listens, but lets a listener renew those that it has", async () => {
  const rig = new Rig();
  const listeners = new ConfigListeners(rig.world, 1, rig.services.configCopies, 1);
  const peer = new Peer();
  const listen = (who) => listeners.add(who, holding("").listens, { ip: "", tag: "", labels: new Map() });
  await listen(peer);
  await assert.rejects(listen(new Peer()), { code: "overloaded" });
  await rig.publish("a", "one");
  assert.deepEqual(await listen(peer), [{ ...A, namespace: "" }]);
});

test("a node that lags compares a listener's MD5 only once it has caught up", async () => {
  const rig = new Rig();
  const peer = new Peer();
  await rig.publish("a", "v1");
  await rig.read("a");
  rig.consensus.readBarrier = () => rig.publish("a", "v2");
  assert.deepEqual(await rig.run(listenToConfigs, holding("v2"), peer), []);
  assert.deepEqual(await told(rig, peer), []);
});

test("a long poll answers at once, on a change, at its time or when ended, and leaves nothing behind", async () => {
  const rig = new Rig();
  const poll = (content) => rig.run(pollConfigs, { ...holding(content), holdMs: 30_000 });
  const changed = [{ ...A, namespace: "" }];
  assert.deepEqual(await (await poll("other")).changed, changed);
  const woken = await poll(null);
  assert.equal(rig.dispatcher.bytesInFlight, 0);
  await rig.publish("a", "one");
  assert.deepEqual(await woken.changed, changed);
  const [timed, ended] = [await poll("one"), await poll("one")];
  ended.end();
  await rig.settle(29_999);
  assert.equal(rig.services.configListeners.watch.size, 1);
  await rig.settle(1);
  assert.deepEqual(
    [await timed.changed, await ended.changed, rig.services.configListeners.watch.size],
    [[], [], 0],
  );
});

const watch = (rig, peer, groupKeyPattern, fields) =>
  rig.run(FUZZY_OPERATIONS.config.watch, { groupKeyPattern, initializing: true, ...fields }, peer);

async function fuzzyNews(...args) {
  return (await told(...args)).map(({ syncType, contexts, changeType, groupKey }) =>
    changeType ? `${changeType} ${groupKey}` : `${syncType} ${contexts?.length ?? 0}`,
  );
}

test("a fuzzy watch gets what matches in batches, then the end mark, then what comes and goes", async () => {
  const rig = new Rig();
  const peer = new Peer();
  for (let n = 0; n < 25; n++) await rig.publish(`app-${n}`, "x");
  await rig.publish("other", "x");
  assert.equal(await watch(rig, peer, "public>>G*>>app-*"), "watching");
  assert.deepEqual(await fuzzyNews(rig, peer), [
    "FUZZY_WATCH_INIT_NOTIFY 20",
    "FUZZY_WATCH_INIT_NOTIFY 5",
    "FINISH_FUZZY_WATCH_INIT_NOTIFY 0",
  ]);
  await rig.publish("app-new", "x");
  await rig.publish("app-1", "changed");
  await rig.publish("app-elsewhere", "x", { namespace: "dev" });
  await rig.run(removeConfig, { group: "G", dataId: "app-2" });
  assert.deepEqual((await fuzzyNews(rig, peer)).sort(), [
    "CONFIG_CHANGED app-new+G+public",
    "DELETE_CONFIG app-2+G+public",
  ]);
  await rig.run(FUZZY_OPERATIONS.config.cancel, { groupKeyPattern: "public>>G*>>app-*" }, peer);
  await rig.publish("app-late", "x");
  assert.deepEqual(await fuzzyNews(rig, peer), []);
});

test("a client that resumes a fuzzy watch is sent only the difference", async () => {
  const rig = new Rig();
  const peer = new Peer();
  for (const dataId of ["kept", "new"]) await rig.publish(dataId, "x");
  await watch(rig, peer, "public>>*>>*", {
    initializing: false,
    receivedGroupKeys: ["kept+G+public", "gone+G+public"],
  });
  assert.deepEqual(await fuzzyNews(rig, peer), [
    "DELETE_CONFIG gone+G+public",
    "FUZZY_WATCH_DIFF_SYNC_NOTIFY 1",
  ]);
});

test("a key whose addition was not acked is still reported when it goes", async () => {
  const rig = new Rig();
  const peer = new Peer();
  await watch(rig, peer, "public>>*>>*");
  await told(rig, peer);
  peer.acks = false;
  await rig.publish("a", "x");
  await told(rig, peer);
  peer.acks = true;
  await rig.run(removeConfig, A);
  await rig.settle();
  assert.deepEqual(await fuzzyNews(rig, peer, 1000), ["DELETE_CONFIG a+G+public"]);
});

async function rigPastMatchLimit() {
  const rig = new Rig();
  for (let from = 0; from <= MAX_MATCHES; from += 250) {
    const configs = Array.from({ length: 250 }, (_, n) => ({
      group: "G",
      dataId: `c${from + n}`,
      content: "x",
    }));
    await rig.run(publishConfigs, { configs });
  }
  return rig;
}

test("past the limit of names, a fuzzy watch hears of the removals that a snapshot brings, and of no others", async () => {
  const [rig, leader] = [await rigPastMatchLimit(), await rigPastMatchLimit()];
  const peer = new Peer();
  assert.equal(await watch(rig, peer, "public>>*>>*"), "too-many-matches");
  await told(rig, peer);
  await leader.run(removeConfig, { group: "G", dataId: "c1" });
  // These sort first, and push names that are followed out of the first part of the list.
  for (const dataId of ["a1", "a2", "a3"]) await leader.publish(dataId, "x");
  rig.installStateOf(leader);
  assert.deepEqual(await fuzzyNews(rig, peer), ["DELETE_CONFIG c1+G+public", "CONFIG_CHANGED a1+G+public"]);
});

test("past the limits a fuzzy watch says so, and reports nothing gone that exists", async () => {
  const rig = await rigPastMatchLimit();
  const peer = new Peer();
  assert.equal(
    await watch(rig, peer, "public>>*>>*", { receivedGroupKeys: ["c999+G+public"] }),
    "too-many-matches",
  );
  assert.deepEqual(
    (await fuzzyNews(rig, peer)).filter((news) => news.startsWith("DELETE")),
    [],
  );
  for (let n = 1; n < 20; n++) assert.equal(await watch(rig, peer, `public>>*>>p${n}*`), "watching");
  assert.equal(await watch(rig, peer, "public>>*>>one-more"), "too-many-patterns");
  assert.equal(await watch(rig, peer, "public>>*>>p1*"), "watching");
  await assert.rejects(watch(rig, peer, "public>>*"), { code: "invalid" });
});

test("installing a snapshot tells listeners and fuzzy watchers what it changed, and drops cached copies", async () => {
  const [rig, leader] = [new Rig(), new Rig()];
  const [listener, watcher] = [new Peer(), new Peer()];
  for (const node of [rig, leader]) for (const dataId of ["a", "same"]) await node.publish(dataId, "old");
  await leader.publish("a", "new");
  await leader.publish("b", "new");
  const listens = ["a", "same"].map((dataId) => ({ group: "G", dataId, md5: md5("old") }));
  await rig.run(listenToConfigs, { listens }, listener);
  await watch(rig, watcher, "public>>*>>*");
  await told(rig, watcher);
  rig.installStateOf(leader);
  assert.equal(await rig.read("a"), "new");
  assert.deepEqual(
    (await told(rig, listener)).map(({ dataId }) => dataId),
    ["a"],
  );
  assert.deepEqual(await fuzzyNews(rig, watcher), ["CONFIG_CHANGED b+G+public"]);
});

test.run();
