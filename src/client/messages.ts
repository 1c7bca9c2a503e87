import type { JsonObject } from "../wire/json-body.js";
import { decodePayload, encodePayload, type Payload } from "../wire/payload.js";
import { ClientError } from "./errors.js";

/** A reply or a push. */
export interface Message<Body = JsonObject> {
  type: string;
  body: Body;
}

export const RESULT_OK = 200;

/** A Buffer is taken as JSON that is already encoded. */
export function encodeBody(body: object): Buffer {
  return Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
}

export function encodeMessage(
  type: string,
  body: object,
  headers?: Record<string, string>,
  clientIp?: string,
): Buffer {
  return encodePayload(type, encodeBody(body), headers, clientIp);
}

function notTheProtocol(cause: unknown): ClientError {
  return new ClientError("protocol", "the server sent a message that is not a Payload of JSON", { cause });
}

export function parseMessage({ type, body }: Message<string | Buffer>): Message {
  try {
    const parsed: unknown = JSON.parse(body.toString());
    if (typeof parsed !== "object" || parsed === null) throw new TypeError("the body is not an object");
    return { type, body: parsed as JsonObject };
  } catch (cause) {
    throw notTheProtocol(cause);
  }
}

export function decodeMessage(bytes: Buffer): Message {
  let payload: Payload;
  try {
    payload = decodePayload(bytes);
  } catch (cause) {
    throw notTheProtocol(cause);
  }
  return parseMessage(payload);
}

/** Returns a successful reply's body, and throws for either form of failure. */
export function bodyOf<Body = JsonObject>(reply: Message): Body {
  const { resultCode, errorCode, message } = reply.body;
  if (resultCode === RESULT_OK) return reply.body as Body;
  const code = reply.type === "ErrorResponse" ? "error-response" : "refused";
  throw new ClientError(code, `${reply.type} ${errorCode}: ${message ?? "no reason given"}`, { reply });
}
