import { createServer, type Server as Listener, type Socket } from "node:net";
import { createServer as createTlsServer, type TlsOptions } from "node:tls";
import { LIMITS } from "../../base/limits.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import type { NodeStatus } from "../../runtime/node-status.js";
import { frameOf } from "../../wire/frame.js";
import { SDK_METHODS } from "../../wire/payload.js";
import { Batch } from "../batch.js";
import type { Session } from "../session.js";
import type { Sessions } from "../sessions.js";
import { ArrivingCalls } from "./arriving-calls.js";
import { serveBiStream } from "./bi-stream.js";
import { type Call, StreamCall, type StreamReader, UnaryCall } from "./calls.js";
import { answer } from "./unary.js";
import { UnreadReplies } from "./unread-replies.js";

import grpc = require("@grpc/grpc-js");

const CLOSED = { code: grpc.status.UNAVAILABLE, details: "the connection has closed" };

/**
 * The SDK port. We accept the sockets and hand them to grpc-js, because owning a socket is what
 * gives a session its identity, its close event and a way to cut it.
 */
export function createSdkListener(
  sessions: Sessions,
  dispatcher: Dispatcher,
  status: NodeStatus,
  tls: TlsOptions | undefined,
): Listener {
  const unread = new UnreadReplies();
  const batch = new Batch();
  const byConnection = new WeakMap<object, Session>();

  /** Ends the call if there is none. */
  const sessionOf = (call: Call): Session | undefined => {
    const { connection } = call;
    const known = connection && byConnection.get(connection);
    if (known) return known;
    const session = sessions.find(call.getPeer());
    if (!session) call.end(CLOSED);
    else if (connection) byConnection.set(connection, session);
    return session;
  };
  const serveUnary = (call: UnaryCall, request: Buffer): void => {
    const session = sessionOf(call);
    if (!session) return;
    void answer(request, session, dispatcher, status).then((reply) => {
      if (!call.isWritable) return;
      let written: (() => void) | undefined;
      const admitted = unread.admit(session, reply, (release) => {
        written = release;
      });
      call.write(frameOf(admitted), written);
      call.end();
    });
  };
  const queueUnary = (call: UnaryCall, request: Buffer): void =>
    batch.add(request.length, () => serveUnary(call, request));
  const serveStream = (call: StreamCall): StreamReader | undefined => {
    const session = sessionOf(call);
    return session && serveBiStream(call, session, sessions, dispatcher, status, unread);
  };

  const server = new grpc.Server({
    "grpc.enable_channelz": 0,
    "grpc.max_receive_message_length": LIMITS.messageBytes,
    "grpc.max_concurrent_streams": LIMITS.callsPerConnection,
    interceptors: [
      ({ requestStream }, call): Call =>
        requestStream ? new StreamCall(call, serveStream) : new UnaryCall(call, queueUnary),
    ],
  });
  // The interceptor serves these two. Any other method answers UNIMPLEMENTED, as `requestStream` does in Nacos.
  server.addService({ request: SDK_METHODS.request, requestBiStream: SDK_METHODS.requestBiStream }, {});
  const injector = server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
  new ArrivingCalls(dispatcher.maxBytesInFlight).guard(server);
  const serve = (socket: Socket): void => {
    // A socket that was reset before we came to it has no address.
    if (socket.remoteAddress === undefined) {
      socket.destroy();
      return;
    }
    sessions.add(socket);
    injector.injectConnection(socket);
  };
  return tls ? createTlsServer({ ...tls, ALPNProtocols: ["h2"] }, serve) : createServer(serve);
}
