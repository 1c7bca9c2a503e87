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
  | "unreachable"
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
