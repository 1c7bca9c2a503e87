import { pack, unpack } from "msgpackr";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLUSTER_PORT_OFFSET } from "#src/model/ports.js";
import { answerCalls, CALL_CHANNEL, Caller } from "#src/peers/calls.js";
import { PeerListener } from "#src/peers/listener.js";
import { credentials, recordingLog } from "../peers/support.js";

/** Node "b" echoes, refuses, garbles, hangs or hangs up, as the handler's name says. */
async function withCallee(body) {
  let links = 0;
  const take = (link) => {
    links++;
    answerCalls(link, ({ from, handler, data }, done) => {
      if (handler === "echo") done({ ok: true, value: pack([from, unpack(data)]) });
      if (handler === "refuse") done({ ok: false, failure: { code: "conflict", message: "no" } });
      if (handler === "garble") done({ ok: true, value: 2 ** 40 });
      if (handler === "hang-up") link.close();
    });
  };
  const listener = await PeerListener.open({
    host: "127.0.0.1",
    port: 0,
    credentials: () => credentials("b"),
    log: recordingLog(),
    channels: { [CALL_CHANNEL]: take },
  });
  const address = `127.0.0.1:${listener.port - CLUSTER_PORT_OFFSET}`;
  const caller = new Caller();
  const call = async (handler, fields, own = credentials("a")) => {
    const answer = await caller.call(
      { address, node: "b", handler, data: null, timeoutMs: 20_000, ...fields },
      own,
    );
    return answer.ok ? unpack(answer.value) : answer.failure.code;
  };
  try {
    await body(call, () => links);
  } finally {
    await listener.close();
  }
}

test("calls share a link, and one that hangs holds up no other", () =>
  withCallee(async (call, links) => {
    assert.equal(await call("echo", { data: { n: 1 } }), ["a", { n: 1 }]);
    const answers = [
      call("hang", { timeoutMs: 50 }),
      call("refuse"),
      call("echo", { data: "x".repeat(2 ** 20) }),
    ];
    assert.equal(await Promise.all(answers), ["outcome-unknown", "conflict", ["a", "x".repeat(2 ** 20)]]);
    assert.is(links(), 1);
  }));

test("a broken link fails its calls as of unknown outcome, and the next call dials again", () =>
  withCallee(async (call, links) => {
    assert.equal(await Promise.all([call("hang"), call("hang-up")]), ["outcome-unknown", "outcome-unknown"]);
    assert.equal(await call("echo"), ["a", null]);
    assert.is(links(), 2);
  }));

test("a malformed request or response closes its link and nothing else", () =>
  withCallee(async (call, links) => {
    assert.equal([await call(null), await call("garble")], ["outcome-unknown", "outcome-unknown"]);
    assert.equal(await call("echo"), ["a", null]);
    assert.is(links(), 3);
  }));

test("a call for another node, with another secret, or too large is never run", () =>
  withCallee(async (call) => {
    assert.is(await call("echo", { node: "c" }), "unavailable");
    assert.is(
      await call("echo", {}, credentials("a", { secrets: ["another secret altogether"] })),
      "unavailable",
    );
    assert.is(await call("echo", { data: Buffer.alloc(49 * 2 ** 20) }), "invalid");
  }));

test.run();
