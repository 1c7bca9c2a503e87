import { PREFIX_BYTES } from "#src/wire/frame.js";

export function framed(message) {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/** A call on bare HTTP/2, for what a gRPC library would not do. */
export function openCall(session, { path }, extraHeaders) {
  const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc" };
  return session.request({ ...headers, ...extraHeaders }).on("error", () => {});
}
