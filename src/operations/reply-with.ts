import { ServerError } from "../base/errors.js";
import type { Reply } from "../runtime/mailbox.js";

/** A rejection that is no `ServerError` is left unhandled, which ends the worker and so the node. */
export function replyWith<Value>(reply: Reply<Value>, work: Promise<Value>): void {
  void work.then(
    (value) => reply.ok(value),
    (error: unknown) => {
      if (!(error instanceof ServerError)) throw error;
      reply.fail(error);
    },
  );
}
