import assert from "node:assert/strict";
import { Packr } from "msgpackr";
import { summaryOf } from "#src/model/event-words.js";
import { EVENT_SEARCH } from "#src/operations/event-scan.js";
import { explainInstance } from "#src/operations/events.js";
import { INCIDENT_QUESTIONS } from "#src/operations/incidents.js";
import { answerQuestions } from "#src/operations/node-questions.js";
import { EventShelf } from "#src/storage/event-shelf.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("searching a history that is written here");
const MINUTE_MS = 60_000;

/** What a search needs of node "b", whose shelves hold these `[minute, facts]`, each in a file of its own. */
async function nodeWith(recorded) {
  const clock = { wallMs: () => 0, monotonicMs: () => 0 };
  const segments = [];
  for (const [name, events] of Object.entries(recorded)) {
    const rules = {
      directory: temporaryDirectory(),
      shelf: name,
      maxBytes: 2 ** 20,
      maxAgeMs: 1,
      reserveBytes: 0,
    };
    const shelf = new EventShelf(clock, rules, []);
    for (const [minute, facts] of events) {
      const atMs = minute * MINUTE_MS;
      shelf.append(
        { firstMs: atMs, lastMs: atMs, packed: new Packr().pack(["state", [atMs, facts]]) },
        () => {},
      );
      await shelf.close();
    }
    segments.push(...shelf.segments.map((segment) => ({ ...segment, keptFromMs: 0 })));
  }
  const answers = {
    segments: (wanted) => segments.filter(({ shelf }) => wanted.includes(shelf)),
    settle: () => [],
    hostsAt: () => [],
  };
  return {
    clock,
    office: { mailbox: () => ({ ask: async (name, data) => answers[name](data) }) },
    consensus: { view: { nodeId: "b", members: [{ id: "b", address: "b:1" }] } },
  };
}

test("a change is not left to be told by a node that was out of touch, and may never have heard of it", async () => {
  const changeAt = (minute) => [minute, { type: "config", config: { dataId: `at-${minute}` } }];
  const services = await nodeWith({
    configs: [1, 1.95, 3, 5, 7, 9].map(changeAt),
    nodes: [
      [0.5, { type: "node", change: "peer-lost", peerId: "c" }],
      [2, { type: "node", change: "peer-lost", peerId: "a" }],
      [4, { type: "node", change: "peer-back", peerId: "a" }],
      [6, { type: "node", change: "peer-lost", peerId: "a" }],
      [8, { type: "node", change: "recovered" }],
    ],
  });
  const coverage = [["a", [["configs", 0, Number.POSITIVE_INFINITY]]]];
  const { events } = await EVENT_SEARCH.answer(
    { filter: { types: ["config"] }, limit: 9, coverage },
    services,
  );
  assert.deepEqual(
    events.map(({ config }) => config.dataId),
    ["at-7", "at-3", "at-1.95"],
  );
});

test("a search that ran out of time does not say that an instance never registered", async () => {
  const noise = Array.from({ length: 20 }, (_, at) => [at + 1, { type: "connect" }]);
  const services = await nodeWith({ routine: noise });
  const instance = { namespace: "public", groupName: "G", serviceName: "orders", ip: "127.0.0.1", port: 1 };
  assert.match((await explainInstance.handle(instance, {}, services)).verdict, /no registration or removal/);
  let nowMs = 0;
  services.clock.monotonicMs = () => (nowMs += 600);
  assert.match((await explainInstance.handle(instance, {}, services)).verdict, /ran out of time/);
});

test("what a later release recorded is put in words after a rollback", () => {
  const instance = { ip: "127.0.0.1", port: 1, service: { namespace: "n", group: "g", name: "s" } };
  for (const facts of [
    { type: "novel" },
    { type: "disconnect", clientId: "c", reason: "novel" },
    { type: "deregister", ...instance, reason: "novel" },
    { type: "node", change: "novel" },
  ])
    assert.match(summaryOf(facts, String), /novel/);
});

test("a malformed question from another node is refused, and does not stop this one", () => {
  let actor;
  const office = { host: (_address, handlers) => (actor = handlers), mailbox: () => ({ tell() {} }) };
  answerQuestions({ office }, INCIDENT_QUESTIONS);
  for (const [handler, data] of [
    ["log-level", { level: "loud" }],
    ["disconnect", null],
    ["event-search", { filter: {}, limit: 1, coverage: [["a", 7]] }],
    ["event-search", { filter: { service: {} }, limit: 1, coverage: [] }],
  ])
    assert.throws(() => actor.answer({ handler, data }), /is malformed/, handler);
});

test.run();
