import { once } from "node:events";
import { connect } from "node:http2";
import { buffer } from "node:stream/consumers";
import * as assert from "uvu/assert";
import { decodeMessage, encodeMessage } from "#src/client/messages.js";
import { PREFIX_BYTES } from "#src/wire/frame.js";
import { SDK_METHODS } from "#src/wire/payload.js";
import { eventually } from "../support/eventually.js";
import { nodeSuite, service } from "../support/naming.js";
import { framed, openCall } from "./support.js";

const test = nodeSuite("replies that a client does not read");

/** Bare HTTP/2, because a gRPC library reads every reply as it comes. */
function open(session, method, type, body) {
  const stream = openCall(session, method);
  stream.write(framed(encodeMessage(type, body)));
  return stream;
}

const replyOf = async (stream) => decodeMessage((await buffer(stream)).subarray(PREFIX_BYTES)).body;

test("are bounded, and the client is served again once it gives them up", async (context) => {
  const metadata = { padding: "x".repeat(60_000) };
  const instances = Array.from({ length: 150 }, (_, port) => ({ ip: "127.0.0.1", port, metadata }));
  const provider = await context.connect();
  await provider.registerBatch(service("large"), instances);

  const session = connect(`http://127.0.0.1:${context.server.settings.grpcPort}`).on("error", () => {});
  open(session, SDK_METHODS.requestBiStream, "ConnectionSetupRequest", {});
  const query = () => open(session, SDK_METHODS.request, "ServiceQueryRequest", service("large")).end();
  const unread = Array.from({ length: 16 }, query);
  await Promise.all(unread.map((stream) => once(stream, "response")));

  const { errorCode, message } = await replyOf(query());
  assert.equal([errorCode, message], [503, "this connection has too many unread replies; retry shortly"]);
  assert.is((await provider.query(service("large"))).hosts.length, 150);

  for (const stream of unread) stream.destroy();
  await eventually(async () => assert.is((await replyOf(query())).serviceInfo.hosts.length, 150));
  session.destroy();
});

test.run();
