import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { ROUTES } from "#src/acceptor/http/routes.js";
import { ADMIN_PASSWORD, WITH_LOGIN } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { ACCEPTED } from "./accepted.js";
import { keptRecordings } from "./recordings.js";
import { AT_ONCE_ON_MUSTER, check, describe, mapAtMost } from "./runner.js";
import { openTarget } from "./target.js";

const test = suite("replies recorded from Nacos");
const recordings = keptRecordings();
const PATIENCE_MS = 20_000;

const unaccepted = (found) => found.filter(({ accepted }) => !accepted);

test.before(async (context) => {
  context.server = await startTestServer(WITH_LOGIN);
  const target = await openTarget(context.server.address, 2, ADMIN_PASSWORD);
  context.replay = async (recording, patienceMs = PATIENCE_MS) =>
    (await check({ ...target, major: recording.major }, recording, patienceMs)).found;
  context.found = (await mapAtMost(AT_ONCE_ON_MUSTER, recordings, (one) => context.replay(one))).flat();
});
test.after(({ server }) => server.stop());

test("Muster answers and pushes as Nacos did, but for the accepted differences", ({ found }) => {
  const differing = unaccepted(found).map(describe);
  assert.ok(differing.length === 0, differing.join("\n"));
});

test("each rule that accepts a difference is needed", ({ found }) => {
  const used = new Set(found.map(({ accepted }) => accepted?.rule));
  const idle = Object.entries(ACCEPTED).flatMap(([subject, rules]) =>
    rules.flatMap((rule, at) => (used.has(rule) || rule.rare ? [] : `${subject}, rule ${at + 1}`)),
  );
  assert.deepEqual(idle, []);
});

test("the accepted differences are the rows that docs/compatibility.md marks as compared", () => {
  const page = readFileSync(new URL("../../docs/compatibility.md", import.meta.url), "utf8");
  const marked = [...page.matchAll(/^\| (.*?) † +\|/gm)].map(([, subject]) => subject);
  assert.deepEqual(marked.sort(), Object.keys(ACCEPTED).sort());
});

test("every route that Muster shares with Nacos is compared", () => {
  const ours = /\/muster|\/openapi|\/actuator\/prometheus|\/v3\/auth\/(key|refusals)|\/v3\/.*\/self\/health/;
  // With login on, Nacos takes only a password here, and the same code serves the narrower paths.
  const compared = new Set([
    "GET /prometheus",
    ...recordings.flatMap(({ steps }) => steps.map(({ call }) => call)),
  ]);
  const missed = ROUTES.filter(({ unserved }) => !unserved)
    .flatMap(({ at }) => at)
    .filter((place) => !ours.test(place) && !compared.has(place));
  assert.deepEqual(missed, []);
});

/** Each alters one recorded reply, as if Muster had that fault. */
const PLANTED = [
  [
    "a provider goes (v1)",
    "ServiceQueryRequest",
    "body.serviceInfo.hosts[].weight",
    ({ body }) => body.serviceInfo.hosts[0].weight++,
  ],
  ["a provider goes (v3)", "pushes", "body.lists[].hosts", ({ body }) => body.lists[0].hosts.pop()],
  [
    "the default namespace (v1)",
    "pushes",
    "body.notices[].group",
    ({ body }) => (body.notices[0].group = "other"),
  ],
  ["a held poll (v1)", "answer", "body", (reply) => (reply.body = "")],
  [
    "an encrypted config (v1)",
    "GET /v1/cs/configs",
    "headers.encrypted-data-key",
    ({ headers }) => delete headers["encrypted-data-key"],
  ],
  [
    "an encrypted config (v3)",
    "GET /v3/admin/cs/config",
    "body.data.id",
    ({ body }) => (body.data.id = "<number>"),
  ],
  ["an unknown config (v2)", "GET /v2/cs/config", "outcome", ({ body }) => body.code++],
  ["an unknown service (v1)", "GET /v1/ns/instance/list", "body.newField", ({ body }) => (body.newField = 1)],
];

for (const [name, call, field, plant] of PLANTED) {
  test(`a difference planted in ${field} of ${call} is caught`, async ({ replay }) => {
    const recording = structuredClone(recordings.find((one) => one.name === name));
    const at = recording.steps.findIndex((step) => step.call === call);
    plant(recording.replies[at]);
    // A push is given up on soon, so on a busy machine the first try may find none yet.
    await eventually(async () => {
      const found = await replay({ ...recording, steps: recording.steps.slice(0, at + 1) }, 100);
      assert.ok(unaccepted(found).some((difference) => difference.at === at && difference.field === field));
    });
  });
}

test.run();
