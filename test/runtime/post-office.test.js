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

test("runs of like messages reach their own actors and handlers, across replies and batches", () => {
  const { clock, here, there } = twoThreads();
  const seen = [];
  const handlersOf = (actor) => ({ x: () => seen.push(`${actor}x`), y: () => seen.push(`${actor}y`) });
  const send = ([actor, kind]) => here.mailbox(`${actor}@there`).tell(kind);
  for (const actor of "ab") there.host(`${actor}@there`, handlersOf(actor));
  here.host("c@here", {
    ask(_nothing, reply) {
      send("by");
      reply.ok();
      send("by");
    },
  });
  const sent = ["ax", "ax", "ay", "by", "by"];
  sent.forEach(send);
  clock.advance();
  there.mailbox("c@here").request("ask", undefined, () => seen.push("reply"));
  clock.advance();
  assert.equal(seen, [...sent, "by", "reply", "by"]);
});

test("a second answer is a bug, and cannot settle a later question", () => {
  const { clock, here, there } = twoThreads();
  const replies = [];
  const answers = [];
  there.host("a@there", { ask: (_nothing, reply) => replies.push(reply) });
  const ask = (name) => {
    here.mailbox("a@there").request("ask", undefined, ({ value }) => answers.push(name + value));
    clock.advance();
  };
  ask("a");
  ask("b");
  replies[0].ok(0);
  clock.advance();
  ask("c");
  assert.throws(() => replies[0].ok(0), /answered twice/);
  replies[2].ok(2);
  replies[1].ok(1);
  clock.advance();
  assert.equal(answers, ["a0", "c2", "b1"]);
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
