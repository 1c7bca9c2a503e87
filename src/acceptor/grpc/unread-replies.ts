import { LIMITS } from "../../base/limits.js";
import type { Outgoing } from "../../wire/frame.js";
import type { Session } from "../session.js";
import { ERROR_CODES, encodeError } from "./replies.js";

/** Smaller replies are bounded by the number of calls. Only a read has a larger one, so it is safe to refuse. */
const COUNTED_BYTES = LIMITS.unreadReplyBytes / LIMITS.callsPerConnection;
const BACKED_UP = encodeError(ERROR_CODES.busy, "this connection has too many unread replies; retry shortly");

/** Each reply is kept until the client has read it, however many there are. */
export class UnreadReplies {
  private readonly bySession = new WeakMap<Session, { bytes: number }>();

  /** The reply to send: this one, or a refusal. If it is counted, `onCounted` is given what ends that. */
  admit(session: Session, reply: Outgoing, onCounted: (release: () => void) => void): Outgoing {
    let bytes = 0;
    for (const piece of reply.body) bytes += piece.length;
    if (bytes < COUNTED_BYTES) return reply;
    const unread = this.bySession.get(session) ?? { bytes: 0 };
    if (unread.bytes > LIMITS.unreadReplyBytes) return BACKED_UP;
    unread.bytes += bytes;
    this.bySession.set(session, unread);
    onCounted(() => {
      unread.bytes -= bytes;
    });
    return reply;
  }
}
