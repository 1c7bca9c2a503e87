import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, constants } from "node:http2";
import { gzipSync } from "node:zlib";
import { encodeMessage } from "#src/client/messages.js";
import { SDK_METHODS } from "#src/wire/payload.js";
import { eventually } from "../support/eventually.js";
import { connectNaming, service } from "../support/naming.js";
import { suiteWithLogin } from "./support.js";

const MIB = 2 ** 20;
const test = suiteWithLogin("calls that a stranger never finishes", { maxBytesInFlight: 32 * MIB });
const { request: UNARY, requestBiStream: STREAM } = SDK_METHODS;

const dial = ({ settings }) =>
  connect(`http://127.0.0.1:${settings.grpcPort}`, { maxSessionMemory: 100 }).on("error", () => {});

function open(session, { path }, headers) {
  const call = { ":method": "POST", ":path": path, "content-type": "application/grpc", ...headers };
  return session.request(call).on("error", () => {});
}

function framed(message, { length = message.length, compressed = false } = {}) {
  const prefix = Buffer.from([Number(compressed), 0, 0, 0, 0]);
  prefix.writeUInt32BE(length, 1);
  return Buffer.concat([prefix, message]);
}

const send = (stream, bytes) => new Promise((resolve) => stream.write(bytes, resolve));
const isRefused = ({ rstCode }) => rstCode === constants.NGHTTP2_REFUSED_STREAM;

for (const [kind, method] of Object.entries({ calls: UNARY, streams: STREAM })) {
  test(`half-sent messages on ${kind} are refused, oldest first, and others are served`, async (context) => {
    const { server, admin } = context;
    const bystander = await connectNaming(server.address, { headers: { accessToken: admin.token } });
    const sessions = [dial(server), dial(server), dial(server)];
    const streams = sessions.map((session) => open(session, method));
    for (const stream of streams) await send(stream, framed(Buffer.alloc(12 * MIB), { length: 13 * MIB }));
    await eventually(() => assert.deepEqual(streams.map(isRefused), [true, false, false]));
    await bystander.register(service("a"), { ip: "127.0.0.1", port: 1 });
    await bystander.close();
    for (const session of sessions) session.destroy();
  });

  test(`${kind} that send nothing are bounded in number`, async ({ server }) => {
    const session = dial(server);
    await once(session, "remoteSettings");
    const streams = Array.from({ length: 2100 }, () => open(session, method));
    await eventually(() => assert.ok(isRefused(streams[1])));
    assert.equal(isRefused(streams.at(-1)), false);
    session.destroy();
  });
}

test("finished messages on a connection's stream do not add up", async ({ server }) => {
  const session = dial(server);
  const stream = open(session, STREAM);
  const ack = framed(encodeMessage("PushAck", { padding: "x".repeat(MIB) }));
  await send(stream, Buffer.concat(Array(36).fill(ack)));
  stream.write(framed(encodeMessage("ConnectionSetupRequest", { abilityTable: {} })));
  assert.match(String(await once(stream, "data")), /SetupAckRequest/);
  session.destroy();
});

test("a compressed message is refused without being inflated", async ({ server }) => {
  const session = dial(server);
  const call = open(session, UNARY, { "grpc-encoding": "gzip" });
  call.end(framed(gzipSync(encodeMessage("ServerCheckRequest", {})), { compressed: true }));
  const [headers] = await once(call, "response");
  assert.match(decodeURI(headers["grpc-message"]), /unsupported encoding "gzip/);
  session.destroy();
});

test.run();
