import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { test } from "uvu";
import { revisionOf } from "#src/config/queries.js";
import { FrozenTables } from "#src/config/tables.js";
import { configKey } from "#src/model/config.js";
import { findConfigs, getRevision, searchConfigs } from "#src/operations/config-catalog.js";
import { listenToConfigs } from "#src/operations/config-clients.js";
import { publishConfigs, removeConfig } from "#src/operations/config-writes.js";
import { FUZZY_OPERATIONS } from "#src/operations/fuzzy.js";
import { md5 } from "../support/config-commands.js";
import { eventually } from "../support/eventually.js";
import { Peer, Rig } from "./rig.js";

const namesUpTo = (count) => Array.from({ length: count }, (_, at) => `c${1000 + at}`);

async function rigWith(names) {
  const rig = new Rig();
  for (let from = 0; from < names.length; from += 250) {
    const configs = names.slice(from, from + 250).map((dataId) => ({ group: "G", dataId, content: "x" }));
    await rig.run(publishConfigs, { configs });
  }
  return rig;
}

/** The arguments of each call of a method while the task runs. */
async function callsOf(owner, method, task) {
  const original = owner[method];
  const calls = [];
  owner[method] = function (...args) {
    calls.push(args);
    return original.apply(this, args);
  };
  await task().finally(() => {
    owner[method] = original;
  });
  return calls;
}

const pageOf = async (rig, pageNo) =>
  (await rig.run(searchConfigs, { pageNo, pageSize: 300 })).items.map(({ dataId }) => dataId);

async function assertPages(rig, names, order) {
  for (const pageNo of order)
    assert.deepEqual(await pageOf(rig, pageNo), names.slice((pageNo - 1) * 300, pageNo * 300));
}

test("reading every page of a namespace reads each config at most twice", async () => {
  const names = namesUpTo(3000);
  const rig = await rigWith(names);
  const reads = await callsOf(FrozenTables.prototype, "get", () =>
    assertPages(rig, names, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
  );
  assert.ok(reads.length < 2 * names.length, `${reads.length} rows were read`);
});

test("pages stay exact, in any order, when configs come and go or a snapshot replaces them", async () => {
  const names = namesUpTo(1400);
  const rig = await rigWith(names);
  await assertPages(rig, names, [5, 1, 2, 3, 4, 5, 6]);
  // The first is a mark itself.
  for (const dataId of ["c1768", "c1300"]) {
    await rig.run(removeConfig, { group: "G", dataId });
    names.splice(names.indexOf(dataId), 1);
    await assertPages(rig, names, [4, 2, 3, 5]);
  }
  await rig.publish("a", "x");
  await rig.publish("b", "only a gray version", { tag: "t" });
  await assertPages(rig, ["a", ...names], [2, 3, 4, 5]);
  rig.installStateOf(await rigWith(names.slice(100)));
  await assertPages(rig, names.slice(100), [3, 2]);
});

test("contents that the caller may not read are not gathered", async () => {
  const rig = await rigWith(["mine", "theirs"]);
  rig.allows = ({ resource }) => resource.name === "mine";
  const reads = await callsOf(rig.machine.tables, "get", async () => {
    const found = await rig.run(findConfigs, { ids: [1, 2], withContent: true });
    assert.deepEqual(
      found.map(({ dataId, content }) => [dataId, content]),
      [["mine", "x"]],
    );
  });
  assert.equal(reads.filter(([table]) => table === "contents").length, 1);
});

test("a long listen is compared over several turns, and names each config that differs", async () => {
  const names = namesUpTo(1200);
  const rig = await rigWith(names);
  await rig.settle();
  const stale = [names[0], names[700], names[1199]];
  const listens = names.map((dataId) => ({
    group: "G",
    dataId,
    md5: stale.includes(dataId) ? "" : md5("x"),
  }));
  const { configCopies } = rig.services;
  const fetch = configCopies.versions.bind(configCopies);
  const underWay = { now: 0, most: 0 };
  configCopies.versions = (key) => {
    underWay.most = Math.max(underWay.most, ++underWay.now);
    return fetch(key).finally(() => underWay.now--);
  };
  const differing = await rig.run(listenToConfigs, { listens }, new Peer());
  assert.deepEqual(
    differing.map(({ dataId }) => dataId),
    stale,
  );
  assert.equal(underWay.most, 500);
});

test("many listeners are told over several turns, and a change between two of them reaches all", async () => {
  const rig = await rigWith(["a"]);
  const peers = Array.from({ length: 1200 }, () => new Peer());
  for (const peer of peers)
    await rig.run(listenToConfigs, { listens: [{ group: "G", dataId: "a", md5: md5("x") }] }, peer);
  const { notices } = rig.services.configListeners;
  await rig.publish("a", "y");
  while (notices.acked === 0) await nextTurn();
  assert.equal(notices.acked, 500);

  const [early, late] = [peers[0], peers.at(-1)];
  early.takePushes();
  rig.services.connectionClosed(late, "server-stopping");
  await rig.publish("a", "z");
  await eventually(() => assert.equal(notices.acked, 2 * (peers.length - 1)));
  assert.deepEqual([early.takePushes().length, late.takePushes().length], [1, 0]);
});

test("the main version's newest revision is found behind a long gray history, a row at each step", async () => {
  const rig = await rigWith(["a"]);
  await rig.publish("a", "y");
  for (const content of namesUpTo(200)) await rig.publish("a", content, { tag: "t" });
  const { contentBefore, contentAfter } = await rig.run(getRevision, { group: "G", dataId: "a" });
  assert.deepEqual([contentBefore, contentAfter], ["x", "y"]);
  const key = configKey({ namespace: "public", group: "G", dataId: "a" });
  assert.equal([...revisionOf(rig.machine.tables, key, undefined)].length, 200);

  await rig.publish("only-gray", "x", { tag: "t" });
  await assert.rejects(rig.run(getRevision, { group: "G", dataId: "only-gray" }), { code: "not-found" });
});

test("a new name costs a fuzzy watch a look at that name and at those still hidden, not at all that it follows", async () => {
  const rig = await rigWith(namesUpTo(500));
  const peer = new Peer();
  const hidden = new Set(["c1007"]);
  const guarantor = { allows: ({ resource }) => !hidden.has(resource.name) };
  rig.services.access.guarantorOf = () => guarantor;
  await rig.run(FUZZY_OPERATIONS.config.watch, { groupKeyPattern: "public>>*>>*", initializing: true }, peer);
  await rig.settle(1);
  peer.takePushes();
  hidden.clear();
  const looks = await callsOf(guarantor, "allows", () => rig.publish("new", "x").then(() => rig.settle()));
  assert.equal(looks.length, 2);
  assert.deepEqual(
    peer.takePushes().map(({ groupKey }) => groupKey),
    ["c1007+G+public", "new+G+public"],
  );
});

test.run();
