import type { Message } from "./messages.js";

export type ClientErrorCode =
  /** The server answered with the request's usual response type, marked as failed. */
  | "refused"
  /** The server answered `ErrorResponse`: it could not handle the request. */
  | "error-response"
  /** gRPC ended the call without an answer, as it does for a message past the size limit. */
  | "transport"
  /** No answer came in time. A write may still take effect. */
  | "timeout"
  /** The connection ended before an answer came. A write may still have taken effect. */
  | "closed"
  /** No server could be asked, so nothing was done. */
  | "unreachable"
  /** The name or password was not accepted. */
  | "login"
  /** The client has been closed. */
  | "client-closed"
  /** A service has no instance that could be chosen. */
  | "no-instance"
  /** The server sent something that is not the Nacos protocol. */
  | "protocol";

export class ClientError extends Error {
  override readonly name = "ClientError";
  /** The server's answer, for `refused` and `error-response`. */
  readonly reply: Message | undefined;

  constructor(
    readonly code: ClientErrorCode,
    message: string,
    options: ErrorOptions & { reply?: Message } = {},
  ) {
    super(message, options);
    this.reply = options.reply;
  }

  /** Nacos's number for the failure, such as 403, if the server answered. */
  get errorCode(): number | undefined {
    return this.reply?.body.errorCode as number | undefined;
  }
}

export const NOT_SET_UP = 301;
export const DENIED = 403;
export const UNAVAILABLE = 503;
const STARTING = 300;
const TOO_MANY = 429;
/** A wrong value, and one of the wrong type. */
const INVALID: unknown[] = [400, 502];

/** Whether a server found fault with what a request holds, so that sending it again cannot help. */
export function isInvalid(error: unknown): boolean {
  return error instanceof ClientError && INVALID.includes(error.errorCode);
}

/** Whether a failure is the servers' trouble and should pass, rather than a verdict on the request. */
export function isOutage(error: unknown): error is ClientError {
  if (!(error instanceof ClientError)) return false;
  const { code, errorCode } = error;
  if (errorCode === UNAVAILABLE || errorCode === TOO_MANY) return true;
  if (code === "error-response") return errorCode === STARTING || errorCode === NOT_SET_UP;
  // Nacos tells of a config that is being rewritten by the code that also means a bad request.
  if (code === "refused") return errorCode === 400 && error.message.includes("is being modified");
  return code === "unreachable" || code === "timeout" || code === "closed";
}

export function timedOut(target: string, timeoutMs: number): ClientError {
  return new ClientError("timeout", `${target} did not answer within ${timeoutMs} ms`);
}
