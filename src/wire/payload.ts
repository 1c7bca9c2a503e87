import { fileURLToPath } from "node:url";
import type { MethodDefinition } from "@grpc/grpc-js";
import protobuf from "protobufjs";

/** One gRPC message. Its body is UTF-8 JSON of the named type. */
export interface Payload {
  type: string;
  headers: Record<string, string>;
  clientIp: string;
  body: Buffer;
}

interface PayloadMessage {
  metadata: Omit<Payload, "body"> | null;
  body: { value: Buffer } | null;
}

const schema = protobuf.loadSync(fileURLToPath(new URL("../../../proto/nacos.proto", import.meta.url)));
const payloadType = schema.lookupType("Payload");
const EMPTY = Buffer.alloc(0);

export function encodePayload(
  type: string,
  body: Buffer,
  headers?: Record<string, string>,
  clientIp?: string,
): Buffer {
  return payloadType
    .encode({ metadata: { type, headers, clientIp }, body: { value: body } })
    .finish() as Buffer;
}

/** Throws if the bytes are not protobuf. */
export function decodePayload(bytes: Buffer): Payload {
  const { metadata, body } = payloadType.decode(bytes) as unknown as PayloadMessage;
  return {
    type: metadata?.type ?? "",
    headers: metadata?.headers ?? {},
    clientIp: metadata?.clientIp ?? "",
    body: body?.value.length ? body.value : EMPTY,
  };
}

/** Messages cross grpc-js as bytes, so that one encoding can serve many calls. */
function method(service: string, name: string): MethodDefinition<Buffer, Buffer> {
  const declared = schema.lookupService(service).methods[name] as protobuf.Method;
  const asIs = (bytes: Buffer): Buffer => bytes;
  return {
    path: `/${service}/${name}`,
    requestStream: declared.requestStream === true,
    responseStream: declared.responseStream === true,
    requestSerialize: asIs,
    requestDeserialize: asIs,
    responseSerialize: asIs,
    responseDeserialize: asIs,
  };
}

export const SDK_METHODS = {
  request: method("Request", "request"),
  requestBiStream: method("BiRequestStream", "requestBiStream"),
  requestStream: method("RequestStream", "requestStream"),
};
