import { once } from "node:events";
import net from "node:net";
import { Duplex } from "node:stream";
import { Client, credentials as transportSecurity } from "@grpc/grpc-js";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dial } from "#src/peers/dial.js";
import { FrameStream, LINK_METHOD, MAX_FRAME_BYTES } from "#src/peers/frames.js";
import { greetDialer, greetListener } from "#src/peers/handshake.js";
import { MAX_UNPROVEN_CONNECTIONS } from "#src/peers/listener.js";
import { eventually } from "../support/eventually.js";
import { credentials, SECRET, withEchoPort } from "./support.js";

const ECHO = { channel: "echo", recipientId: "b" };
const failureOf = (promise) =>
  promise.then(
    () => assert.unreachable("it was accepted"),
    (error) => error,
  );
const overTheWire = (frame) => LINK_METHOD.requestDeserialize(LINK_METHOD.requestSerialize(frame));

/** The far end of a stream, played by a function from the frames written so far to its next frame. */
function scripted(nextFrame) {
  const written = [];
  return { write: (frame) => written.push(frame), read: async () => overTheWire(nextFrame(written)) };
}

/** Runs an honest handshake in memory and returns what each side sent. */
async function recordHandshake() {
  const sent = [[], []];
  const ends = sent.map(
    (frames, side) =>
      new Duplex({
        objectMode: true,
        read() {},
        write(frame, _encoding, done) {
          frames.push(frame);
          ends[1 - side].push(overTheWire(frame));
          done();
        },
      }),
  );
  await Promise.all([
    greetListener(new FrameStream(ends[0]), credentials("a"), ECHO),
    greetDialer(new FrameStream(ends[1]), () => credentials("b"), ["echo"]),
  ]);
  return { byDialer: sent[0], byListener: sent[1] };
}

for (const [what, dialer, destination, reason] of [
  ["another secret", { secrets: ["some other secret"] }, ECHO, /different values of MUSTER_CLUSTER_SECRET/],
  [
    "another cluster",
    { clusterId: "green" },
    ECHO,
    /belongs to cluster green, and b.test:8848 to cluster blue/,
  ],
  ["another recipient", {}, { ...ECHO, recipientId: "c" }, /asked for node c, but b.test:8848 is node b/],
  ["no version in common", { versions: { oldest: 2, newest: 3 } }, ECHO, /versions 2 to 3, and b.* 1 to 1/],
  ["an unknown channel", {}, { ...ECHO, channel: "constructor" }, /does not serve the channel/],
]) {
  test(`a dialer with ${what} is refused, and both sides say why`, () =>
    withEchoPort({}, async ({ endpoint, log, links }) => {
      for (let attempt = 0; attempt < 2; attempt++) {
        const error = await failureOf(dial(endpoint, credentials("a", dialer), destination));
        assert.is(error.code, "denied");
        assert.match(error.message, reason);
      }
      assert.is(log.lines.length, 1);
      assert.match(log.lines[0], reason);
      assert.is(links.length, 0);
    }));
}

test("nodes link with any one secret in common, on the newest version that both speak", () =>
  withEchoPort({ secrets: ["newer", SECRET], versions: { oldest: 1, newest: 3 } }, async (port) => {
    const own = { secrets: [SECRET, "older"], versions: { oldest: 2, newest: 4 }, clusterId: null };
    const link = await dial(port.endpoint, credentials("a", own), { channel: "echo" });
    assert.equal([link.version, port.links[0].version], [3, 3]);
    assert.is(port.links[0].peer.clusterId, undefined);
    link.close();
  }));

test("a recorded handshake is of no use to either side", async () => {
  const { byDialer, byListener } = await recordHandshake();
  const toListener = greetDialer(
    scripted(() => byDialer.shift()),
    () => credentials("b"),
    ["echo"],
  );
  const toDialer = greetListener(
    scripted(() => byListener.shift()),
    credentials("a"),
    ECHO,
  );
  assert.is((await failureOf(toListener)).code, "denied");
  assert.is((await failureOf(toDialer)).code, "denied");
});

test("a dialer does not accept its own greeting and proof sent back", async () => {
  const mirror = scripted(([{ hello }, second]) =>
    second ? { hello, proofs: second.proofs } : { challenge: Buffer.alloc(32) },
  );
  assert.is((await failureOf(greetListener(mirror, credentials("a"), ECHO))).code, "denied");
});

test("no made-up frames pass a handshake", async () => {
  const bytes = fc.oneof(fc.uint8Array({ maxLength: 80 }), fc.uint8Array({ minLength: 32, maxLength: 32 }));
  const frame = fc.record({ hello: bytes, challenge: bytes, proofs: fc.array(bytes) }, { requiredKeys: [] });
  const refused = async (frames) => {
    const stream = () => scripted((written) => frames[written.length % 2]);
    assert.is((await failureOf(greetDialer(stream(), () => credentials("b"), ["echo"]))).code, "denied");
    assert.is((await failureOf(greetListener(stream(), credentials("a"), ECHO))).code, "denied");
  };
  await fc.assert(fc.asyncProperty(fc.tuple(frame, frame), refused), { seed: 1, numRuns: 300 });
});

test("malformed and oversized frames end their call, and the port keeps serving", () =>
  withEchoPort({}, async ({ endpoint, links }) => {
    const statusAfter = async (...frames) => {
      const client = new Client(endpoint, transportSecurity.createInsecure());
      const call = client.makeBidiStreamRequest(LINK_METHOD.path, Buffer.from, Buffer.from);
      const status = new Promise((resolve) => call.on("status", resolve));
      call.on("error", () => {}).resume();
      for (const frame of frames) call.write(frame);
      const { details } = await status;
      client.close();
      return details;
    };
    assert.match(await statusAfter(Buffer.alloc(MAX_FRAME_BYTES + 1)), /larger than max/);
    for (const noise of fc.sample(fc.uint8Array({ minLength: 1, maxLength: 60 }), { seed: 2, numRuns: 20 })) {
      await statusAfter(noise, noise);
    }
    assert.is(links.length, 0);
    (await dial(endpoint, credentials("a"), ECHO)).close();
  }));

test("idle strangers are bounded in number, and keep no peer out", () =>
  withEchoPort({}, async ({ endpoint, port, endings }) => {
    const earlier = await dial(endpoint, credentials("a"), ECHO);
    const strangers = [];
    for (let count = 0; count < MAX_UNPROVEN_CONNECTIONS + 10; count++) {
      const socket = net.connect(port, "127.0.0.1").on("error", () => {});
      strangers.push(socket.resume());
      await once(socket, "connect");
    }
    await eventually(() => assert.ok(strangers.slice(0, 10).every((socket) => socket.closed)), 4000);
    const later = await dial(endpoint, credentials("a"), ECHO);
    assert.equal(endings, []);
    for (const link of [earlier, later]) link.close();
  }));

test.run();
