import type { ServerError } from "../../base/errors.js";
import type { Caller } from "../../operations/caller.js";
import type { Operation } from "../../operations/operation.js";
import type { Piece } from "../../wire/frame.js";
import type { JsonObject } from "../../wire/json-body.js";

/**
 * How a failure is told. SDKs hand a typed one to the application; on an `ErrorResponse` they
 * retry and then doubt the connection.
 */
export interface Refusal {
  form: "typed" | "error-response";
  errorCode: number;
  /** 500 unless given. */
  resultCode?: number;
  message: string;
  fields?: object;
}

/** Thrown by a route for a refusal that only this protocol knows. */
export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message);
  }
}

export interface Call {
  readonly caller: Caller;
  run<Input, Output>(operation: Operation<Input, Output>, input: unknown): Promise<Output>;
}

/** Translates one request type to operations and back. */
export interface Route {
  replyType: string;
  /** Resolves to the reply's own fields, or to the pieces of a whole body that starts with `SUCCESS_OPENING`. */
  serve(request: JsonObject, call: Call): Promise<object | Piece[]>;
  /** Fields without which the Rust and Python SDKs report a decoding error in place of the failure. */
  failureFields?: object;
  /** Where this request type tells a failure differently from the rest. */
  refuse?(error: ServerError): Refusal | undefined;
}

export type Routes = Record<string, Route>;
