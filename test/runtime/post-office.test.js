import { test } from "uvu";
import * as assert from "uvu/assert";
import { ServerError } from "#src/base/errors.js";
import { PostOffice } from "#src/runtime/post-office.js";
import { ManualClock } from "../support/manual-clock.js";

function twoThreads() {
  const clock = new ManualClock();
  const batches = [];
  const [here, there] = ["here", "there"].map(
    (thread) => new PostOffice(clock, thread, (address) => address.split("@")[1]),
  );
  here.connect("there", (batch) => {
    batches.push(batch);
    there.receive("here", structuredClone(batch));
  });
  there.connect("here", (batch) => here.receive("there", structuredClone(batch)));
  return { clock, here, there, batches };
}

test("a turn's messages cross in one batch, in order", () => {
  const { clock, here, there, batches } = twoThreads();
  const seen = [];
  there.host("a@there", { note: (text) => seen.push(`a${text}`) });
  there.host("b@there", { note: (text) => seen.push(`b${text}`) });
  for (const [at, actor] of ["a", "b", "a"].entries()) here.mailbox(`${actor}@there`).tell("note", at);
  clock.advance();
  assert.equal(seen, ["a0", "b1", "a2"]);
  assert.is(batches.length, 1);
});

test("a handler is never entered from inside another", () => {
  const { clock, here } = twoThreads();
  const seen = [];
  const mailbox = here.mailbox("a@here");
  here.host("a@here", {
    first() {
      mailbox.tell("second");
      seen.push("first ended");
    },
    second: () => seen.push("second"),
  });
  mailbox.tell("first");
  clock.advance();
  assert.equal(seen, ["first ended", "second"]);
});

test("mail waits for an actor that is still starting", () => {
  const { clock, here, there } = twoThreads();
  const outcomes = [];
  here.mailbox("a@there").request("double", 2, (outcome) => outcomes.push(outcome));
  clock.advance();
  there.host("a@there", { double: (number, reply) => reply.ok(number * 2) });
  clock.advance();
  assert.equal(outcomes, [{ ok: true, value: 4 }]);
});

test("an expected failure keeps its code across threads", async () => {
  const { clock, here, there } = twoThreads();
  there.host("a@there", {
    write() {
      throw new ServerError("conflict", "taken");
    },
  });
  const failure = here
    .mailbox("a@there")
    .ask("write")
    .catch((error) => error);
  clock.advance();
  assert.instance(await failure, ServerError);
  assert.equal([(await failure).code, (await failure).message], ["conflict", "taken"]);
});

test("a bug in a handler is not turned into a reply", () => {
  const { clock, here, there } = twoThreads();
  there.host("a@there", { write: (message) => message.missing.field });
  here.mailbox("a@there").request("write", {}, () => assert.unreachable());
  assert.throws(
    () => clock.advance(),
    (error) => error instanceof TypeError,
  );
});

test.run();
