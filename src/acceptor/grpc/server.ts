import { createServer, type Server as Listener, type Socket } from "node:net";
import { createServer as createTlsServer, type TlsOptions } from "node:tls";
import {
  status as GrpcStatus,
  Server,
  ServerCredentials,
  type ServerDuplexStream,
  type ServerUnaryCall,
  type sendUnaryData,
} from "@grpc/grpc-js";
import { LIMITS } from "../../base/limits.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import type { NodeStatus } from "../../runtime/node-status.js";
import { SDK_METHODS } from "../../wire/payload.js";
import { type Outgoing, writeReply } from "../../wire/reply-writer.js";
import type { Sessions } from "../sessions.js";
import { ArrivingCalls } from "./arriving-calls.js";
import { serveBiStream } from "./bi-stream.js";
import { answer } from "./unary.js";
import { UnreadReplies } from "./unread-replies.js";

const CLOSED = { code: GrpcStatus.UNAVAILABLE, details: "the connection has closed" };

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
  const grpc = new Server({
    "grpc.enable_channelz": 0,
    "grpc.max_receive_message_length": LIMITS.messageBytes,
    "grpc.max_concurrent_streams": LIMITS.callsPerConnection,
  });
  const unread = new UnreadReplies();
  // With no handler, `requestStream` answers UNIMPLEMENTED, as it does in Nacos.
  grpc.addService(
    { ...SDK_METHODS, request: { ...SDK_METHODS.request, responseSerialize: writeReply } },
    {
      request(call: ServerUnaryCall<Buffer, Outgoing>, respond: sendUnaryData<Outgoing>): void {
        const session = sessions.find(call.getPeer());
        if (session)
          void answer(call.request, session, dispatcher, status).then((reply) =>
            // grpc-js emits "cancelled" when a call ends in any way.
            respond(
              null,
              call.cancelled
                ? reply
                : unread.admit(session, reply, (release) => call.once("cancelled", release)),
            ),
          );
        else respond(CLOSED);
      },
      requestBiStream(stream: ServerDuplexStream<Buffer, Buffer>): void {
        const session = sessions.find(stream.getPeer());
        if (session) serveBiStream(stream, session, sessions, dispatcher, status, unread);
        else stream.emit("error", CLOSED);
      },
    },
  );
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
  new ArrivingCalls(dispatcher.maxBytesInFlight).guard(grpc);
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
