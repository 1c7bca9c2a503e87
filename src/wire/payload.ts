import { fileURLToPath } from "node:url";
import type { MethodDefinition } from "@grpc/grpc-js";

import protobuf = require("protobufjs");

import { ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";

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
const METADATA_FIELD = payloadType.fields.metadata?.id;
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

/** Counted before decoding, since a million tiny headers would hold the thread for seconds. The field may repeat. */
function checkMetadataSize(bytes: Buffer): void {
  const reader = protobuf.Reader.create(bytes);
  let metadataBytes = 0;
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    reader.skipType(tag & 7);
    if (tag >>> 3 === METADATA_FIELD) metadataBytes += reader.pos - start;
    if (metadataBytes > LIMITS.headerBytes)
      throw new ServerError("invalid", `the message's headers are larger than ${LIMITS.headerBytes} bytes`);
  }
}

/** Throws a `ServerError` for oversized headers, and another error if the bytes are not protobuf. */
export function decodePayload(bytes: Buffer): Payload {
  if (bytes.length > LIMITS.headerBytes) checkMetadataSize(bytes);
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
