import type { ErrorCode, ServerError } from "../../base/errors.js";
import { InputError } from "../../operations/input-error.js";
import type { Outgoing, Piece } from "../../wire/frame.js";
import { closeObject } from "../../wire/json-body.js";
import type { Refusal, Route } from "./route.js";

/** Old Go SDKs read only `success`; the Rust SDK requires both codes. */
export const SUCCESS_OPENING = '{"resultCode":200,"errorCode":0,"success":true';

export const ERROR_CODES = {
  starting: 300,
  notSetUp: 301,
  unknownType: 302,
  wrongModule: -401,
  undecodable: 502,
  busy: 503,
} as const;

const REFUSALS: Record<ErrorCode, [Refusal["form"], number]> = {
  invalid: ["typed", 400],
  conflict: ["typed", 500],
  "not-found": ["typed", 404],
  // Typed, because that is what makes the Java SDK log in again.
  denied: ["typed", 403],
  unavailable: ["error-response", ERROR_CODES.busy],
  overloaded: ["typed", ERROR_CODES.busy],
  // Typed, because a retry could undo a later write.
  "outcome-unknown": ["typed", 500],
  unsupported: ["typed", 501],
  "cannot-start": ["typed", 500],
  internal: ["typed", 500],
};

export function refusalOf(error: ServerError, route: Route): Refusal {
  const { message } = error;
  if (error instanceof InputError && error.problem === "wrong-type") {
    return { form: "error-response", errorCode: ERROR_CODES.undecodable, message };
  }
  const [form, errorCode] = REFUSALS[error.code];
  return route.refuse?.(error) ?? { form, errorCode, message };
}

export function encodeSuccess(type: string, reply: object | Piece[]): Outgoing {
  return { type, body: Array.isArray(reply) ? reply : [closeObject(SUCCESS_OPENING, reply)] };
}

export function encodeRefusal(
  { form, errorCode, resultCode = 500, message, fields }: Refusal,
  route?: Route,
): Outgoing {
  const typed = form === "typed" ? route : undefined;
  const body = { resultCode, errorCode, success: false, message, ...typed?.failureFields, ...fields };
  return { type: typed?.replyType ?? "ErrorResponse", body: [JSON.stringify(body)] };
}

export function encodeError(errorCode: number, message: string): Outgoing {
  return encodeRefusal({ form: "error-response", errorCode, message });
}
