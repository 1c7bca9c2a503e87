import { once } from "node:events";
import { createServer } from "node:net";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { encodeMessage } from "#src/client/messages.js";
import { decodePayload, SDK_METHODS } from "#src/wire/payload.js";

export const OK = { resultCode: 200, errorCode: 0, success: true };

function read(bytes) {
  const payload = decodePayload(bytes);
  return { ...payload, body: JSON.parse(payload.body) };
}

/**
 * A gRPC server that misbehaves to order. `handlers` maps a request type to a function that returns
 * `[type, body]` or a promise of it, or nothing to leave the call unanswered.
 */
export async function startScriptedServer(handlers = {}, { acksSetup = true } = {}) {
  const seen = { sockets: [], requests: [], streamed: [], streams: [] };
  const answers = {
    ServerCheckRequest: () => [
      "ServerCheckResponse",
      { ...OK, connectionId: "c1", supportAbilityNegotiation: true },
    ],
    HealthCheckRequest: () => ["HealthCheckResponse", OK],
    ...handlers,
  };
  const server = new Server();
  server.addService(SDK_METHODS, {
    async request(call, respond) {
      const request = read(call.request);
      seen.requests.push(request);
      const answer = await answers[request.type](request, call);
      if (answer) respond(null, encodeMessage(...answer));
    },
    requestBiStream(stream) {
      seen.streams.push(stream);
      stream.on("data", (bytes) => {
        const message = read(bytes);
        seen.streamed.push(message);
        if (acksSetup && message.body.abilityTable) {
          stream.write(encodeMessage("SetupAckRequest", { abilityTable: { lock: true } }));
        }
      });
    },
  });
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  const listener = createServer((socket) => {
    seen.sockets.push(socket);
    injector.injectConnection(socket);
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  return {
    ...seen,
    address: `127.0.0.1:${listener.address().port - 1000}`,
    push: (type, body) => seen.streams[0].write(encodeMessage(type, body)),
    async stop() {
      server.forceShutdown();
      for (const socket of seen.sockets) socket.destroy();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
}
