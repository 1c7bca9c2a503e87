// The floor for any server on grpc-js: it decodes nothing and gives every call the same answer.
import { Server, ServerCredentials, type ServerDuplexStream, type sendUnaryData } from "@grpc/grpc-js";
import { GRPC_PORT_OFFSET } from "../src/model/ports.js";
import { encodePayload, SDK_METHODS } from "../src/wire/payload.js";

const REPLY = encodePayload(
  "InstanceResponse",
  Buffer.from('{"resultCode":200,"errorCode":0,"success":true,"type":"registerInstance"}'),
);

const server = new Server({ "grpc.enable_channelz": 0 });
server.addService(SDK_METHODS, {
  request: (_call: unknown, respond: sendUnaryData<Buffer>) => respond(null, REPLY),
  requestBiStream: (stream: ServerDuplexStream<Buffer, Buffer>) => stream.resume(),
});
const port = Number(process.argv[2]) + GRPC_PORT_OFFSET;
server.bindAsync(`127.0.0.1:${port}`, ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
});
