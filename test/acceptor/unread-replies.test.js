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
function open(session, method, type, body, headers) {
  const stream = openCall(session, method, headers);
  stream.write(framed(encodeMessage(type, body)));
  return stream;
}

const replyOf = async (stream) => decodeMessage((await buffer(stream)).subarray(PREFIX_BYTES)).body;

const DEADLINE_EXCEEDED = "4";
const earlyStatusOf = async (stream) => (await once(stream, "response"))[0]["grpc-status"];

test("are bounded, past their deadlines too, until the client gives them up", async (context) => {
  const metadata = { padding: "x".repeat(60_000) };
  const instances = Array.from({ length: 150 }, (_, port) => ({ ip: "127.0.0.1", port, metadata }));
  const provider = await context.connect();
  await provider.registerBatch(service("large"), instances);

  const session = connect(`http://127.0.0.1:${context.server.settings.grpcPort}`).on("error", () => {});
  open(session, SDK_METHODS.requestBiStream, "ConnectionSetupRequest", {});
  const query = (headers) =>
    open(session, SDK_METHODS.request, "ServiceQueryRequest", service("large"), headers).end();
  const deadline = { "grpc-timeout": "500m" };
  const unread = [];
  while (unread.length < 16) {
    const stream = query(deadline);
    // A call whose deadline comes before its reply holds nothing.
    if ((await earlyStatusOf(stream)) === undefined) unread.push(stream);
  }
  // This call sends no request, and its deadline is the last.
  assert.is(await earlyStatusOf(openCall(session, SDK_METHODS.request, deadline)), DEADLINE_EXCEEDED);

  const { errorCode, message } = await replyOf(query());
  assert.equal([errorCode, message], [503, "this connection has too many unread replies; retry shortly"]);
  assert.is((await provider.query(service("large"))).hosts.length, 150);

  for (const stream of unread) stream.destroy();
  await eventually(async () => assert.is((await replyOf(query())).serviceInfo.hosts.length, 150));
  session.destroy();
});

test.run();
