import { once } from "node:events";
import { connect } from "node:http2";
import * as assert from "uvu/assert";
import { encodeMessage } from "#src/client/messages.js";
import { SDK_METHODS } from "#src/wire/payload.js";
import { nodeSuite } from "../support/naming.js";
import { framed, openCall } from "./support.js";

const test = nodeSuite("gRPC calls, as bare HTTP/2 sees them");
const CHECK = framed(encodeMessage("ServerCheckRequest", {}));
const [OK, UNIMPLEMENTED] = ["0", "12"];

test.before((context) => {
  context.session = connect(`http://127.0.0.1:${context.server.settings.grpcPort}`).on("error", () => {});
});
test.after(({ session }) => session.destroy());

async function statusOf(session, method, messages) {
  const stream = openCall(session, method).end(Buffer.concat(messages));
  let status;
  for (const event of ["response", "trailers"])
    stream.on(event, (headers) => {
      status ??= headers["grpc-status"];
    });
  await once(stream.resume(), "close");
  return status;
}

test("a unary call takes exactly one message", async ({ session }) => {
  assert.is(await statusOf(session, SDK_METHODS.request, [CHECK]), OK);
  assert.is(await statusOf(session, SDK_METHODS.request, []), UNIMPLEMENTED);
  assert.is(await statusOf(session, SDK_METHODS.request, [CHECK, CHECK]), UNIMPLEMENTED);
});

test("the server stream is not served, as in Nacos", async ({ session }) => {
  assert.is(await statusOf(session, SDK_METHODS.requestStream, [CHECK]), UNIMPLEMENTED);
});

test("a stream is read to its end, however many messages come at once", async ({ session }) => {
  const setup = framed(encodeMessage("ConnectionSetupRequest", { abilityTable: {} }));
  const acks = Array(10_000).fill(framed(encodeMessage("", {})));
  assert.is(await statusOf(session, SDK_METHODS.requestBiStream, [setup, ...acks]), OK);
});

test("a stream gets its headers before there is anything to push", async ({ session }) => {
  const stream = openCall(session, SDK_METHODS.requestBiStream);
  const [headers] = await once(stream, "response", { signal: AbortSignal.timeout(10_000) });
  assert.is(headers["grpc-status"], undefined, "the stream was ended");
  stream.close();
});

test.run();
