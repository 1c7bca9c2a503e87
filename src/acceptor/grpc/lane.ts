import { LIMITS } from "../../base/limits.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import { frameOf, type Outgoing } from "../../wire/frame.js";
import { type Batch, decodeBatch, encodeBatch, LANE, SLOTS } from "../../wire/lane.js";
import type { Payload } from "../../wire/payload.js";
import type { Session } from "../session.js";
import type { StreamCall } from "./calls.js";
import { callerOf, serveRequest } from "./unary.js";
import type { UnreadReplies } from "./unread-replies.js";

interface Ready {
  id: number;
  reply: Outgoing;
  release: (() => void) | undefined;
}

function joined({ body }: Outgoing): string | Uint8Array {
  if (body.length === 1) return body[0] as string | Uint8Array;
  return Buffer.concat(body.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece)));
}

/** Serves the requests that come in batches on a connection's stream, and answers them in batches. */
export class Lane {
  /** Requests that have been read and whose replies have not been written. */
  private owed = 0;
  /** Unencoded, so that a client which does not read holds references to lists and configs, and no copies. */
  private readonly ready: Ready[] = [];
  private isFlushDue = false;

  constructor(
    private readonly stream: StreamCall,
    private readonly session: Session,
    private readonly dispatcher: Dispatcher,
    private readonly unread: UnreadReplies,
  ) {}

  receive({ body, headers }: Payload): void {
    let batch: Batch;
    try {
      batch = decodeBatch(body);
    } catch {
      // Without its ids it cannot be answered, and silence would leave the client waiting.
      this.session.close("protocol-error");
      return;
    }
    if (!this.session.hasStream) return;
    this.session.silentSweeps = 0;
    const caller = callerOf(this.session, headers);
    for (let at = 0; at < batch.length; at += SLOTS) {
      const id = batch[at] as number;
      const json = batch[at + 2] as string | Buffer;
      const bytes = typeof json === "string" ? Buffer.byteLength(json) : json.length;
      void serveRequest(batch[at + 1] as string, json, caller, this.dispatcher, bytes).then((reply) =>
        this.answer(id, reply),
      );
    }
    this.owed += batch.length / SLOTS;
    if (this.owed >= LIMITS.callsPerConnection) this.stream.pause();
  }

  private answer(id: number, reply: Outgoing): void {
    const ready: Ready = { id, reply, release: undefined };
    ready.reply = this.unread.admit(this.session, reply, (release) => {
      ready.release = release;
    });
    this.ready.push(ready);
    this.flushSoon();
  }

  /** A tick that is asked for by a promise's callback runs when all the callbacks of that turn have. */
  private flushSoon(): void {
    if (this.isFlushDue || this.ready.length === 0) return;
    this.isFlushDue = true;
    process.nextTick(this.flush);
  }

  /** One batch at a time: what becomes ready while it is being written joins the next. */
  private readonly flush = (): void => {
    if (!this.stream.isWritable) {
      for (const { release } of this.ready.splice(0)) release?.();
      this.isFlushDue = false;
      return;
    }
    const batch: Batch = [];
    let count = 0;
    const most = Math.min(this.ready.length, LANE.batchRequests);
    for (let bytes = 0; count < most && bytes < LANE.batchBytes; count++) {
      const { id, reply, release } = this.ready[count] as Ready;
      release?.();
      const body = joined(reply);
      batch.push(id, reply.type, body);
      bytes += body.length;
    }
    this.ready.splice(0, count);
    this.stream.write(frameOf({ type: LANE.replies, body: [encodeBatch(batch)] }), () => {
      this.owed -= count;
      if (this.owed < LIMITS.callsPerConnection) this.stream.resume();
      this.isFlushDue = false;
      this.flushSoon();
    });
  };
}
