import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { test } from "uvu";
import { Attempts } from "#src/access/attempts.js";
import { ManualClock } from "../support/manual-clock.js";

function rig() {
  const clock = new ManualClock();
  const attempts = new Attempts(clock);
  const hashed = [];
  const attempt = (ip, password, username = "ann") =>
    attempts.check({
      ip,
      username,
      digest: `${username} ${password}`,
      compare: async () => hashed.push(password) && password === "right",
    });
  /** How long the attempt is kept waiting. */
  const waitOf = async (...given) => {
    const startMs = clock.monotonicMs();
    let settled = false;
    attempt(...given).then(() => {
      settled = true;
    });
    for (await nextTurn(); !settled; await nextTurn()) clock.advance(50);
    return clock.monotonicMs() - startMs;
  };
  return { clock, attempts, hashed, attempt, waitOf };
}

test("guesses slow their own address, right ones too, and nobody else", async () => {
  const { clock, waitOf } = rig();
  await waitOf("home", "right");
  const waits = [];
  for (let n = 0; n < 8; n++) waits.push(await waitOf("away", `guess ${n}`));
  assert.deepEqual(waits, [0, 0, 0, 250, 500, 1000, 2000, 2000]);
  assert.equal(await waitOf("home", "right"), 0);
  assert.equal(await waitOf("away", "right", "bob"), 0);
  assert.equal(await waitOf("away", "right"), 2000);
  clock.advance(600_000);
  assert.deepEqual([await waitOf("away", "a"), await waitOf("away", "b")], [0, 0]);
});

test("one password is hashed once, however often it is sent", async () => {
  const { hashed, attempt, waitOf } = rig();
  for (const password of ["right", "stale"]) {
    const verdicts = await Promise.all(Array.from({ length: 500 }, () => attempt("host", password)));
    assert.deepEqual(new Set(verdicts), new Set([password === "right"]));
    for (let n = 0; n < 10; n++) assert.equal(await waitOf("host", password), 0);
  }
  assert.deepEqual(hashed, ["right", "stale"]);
});

test("a flood is refused as retryable, and another address does not queue behind it", async () => {
  const { hashed, attempt } = rig();
  const flood = Array.from({ length: 100 }, (_, n) =>
    attempt("away", "guess", `user ${n}`).catch(({ code }) => code),
  );
  assert.equal(await attempt("home", "right"), true);
  assert.equal(hashed.indexOf("right"), 1);
  assert.equal((await Promise.all(flood)).filter((outcome) => outcome === "overloaded").length, 36);
});

/** Has 64 made-up names wait for a hash that never ends. */
function fillLine(attempts, ip) {
  for (let n = 0; n < 64; n++)
    attempts.check({ ip, username: `user ${n}`, digest: `${ip} ${n}`, compare: () => new Promise(() => {}) });
}

test("an address that has filled its line cannot tell a right guess from a wrong one", async () => {
  const { attempts, attempt } = rig();
  await attempt("home", "right");
  fillLine(attempts, "away");
  for (const guess of ["wrong", "right"])
    await assert.rejects(attempt("away", guess), { code: "overloaded" });
});

test("guessers at many addresses do not shut another out", async () => {
  const { attempts, attempt } = rig();
  for (let n = 0; n < 32; n++) fillLine(attempts, `away ${n}`);
  assert.equal(await attempt("home", "right"), true);
});

test.run();
