import type { ServerUnaryCall } from "@grpc/grpc-js";
import { LIMITS } from "../../base/limits.js";
import type { Outgoing } from "../../wire/reply-writer.js";
import type { Session } from "../session.js";
import { ERROR_CODES, encodeError } from "./replies.js";

/** Smaller replies are bounded by the number of calls. Only a read has a larger one, so it is safe to refuse. */
const COUNTED_BYTES = LIMITS.unreadReplyBytes / LIMITS.callsPerConnection;
const BACKED_UP = encodeError(ERROR_CODES.busy, "this connection has too many unread replies; retry shortly");

/** grpc-js keeps a copy of each reply until the client has read it, however many there are. */
export class UnreadReplies {
  private readonly bySession = new WeakMap<Session, { bytes: number }>();

  /** The reply to send: this one, or a refusal. */
  admit(session: Session, call: ServerUnaryCall<Buffer, Outgoing>, reply: Outgoing): Outgoing {
    let bytes = 0;
    for (const piece of reply.body) bytes += piece.length;
    if (bytes < COUNTED_BYTES || call.cancelled) return reply;
    const unread = this.bySession.get(session) ?? { bytes: 0 };
    if (unread.bytes > LIMITS.unreadReplyBytes) return BACKED_UP;
    unread.bytes += bytes;
    this.bySession.set(session, unread);
    // grpc-js emits this when a call ends in any way.
    call.once("cancelled", () => {
      unread.bytes -= bytes;
    });
    return reply;
  }
}
