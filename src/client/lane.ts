import { type Batch, decodeBatch, encodeBatch, LANE, SLOTS } from "../wire/lane.js";
import { encodePayload } from "../wire/payload.js";
import { ClientError, timedOut } from "./errors.js";
import type { MessageStream } from "./transport.js";

/** A reply whose JSON has yet to be parsed. */
export interface LaneReply {
  type: string;
  body: string | Buffer;
}

interface Pending {
  resolve(reply: LaneReply): void;
  reject(error: Error): void;
  timer: NodeJS.Timeout;
}

type Headers = Record<string, string>;

const LAST_ID = 2 ** 31 - 1;

function sameHeaders(a: Headers, b: Headers): boolean {
  if (a === b) return true;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => a[name] === b[name]);
}

/** Sends the requests of one turn as one message on a connection's stream, and matches the replies. */
export class Lane {
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #batch: Batch = [];
  #batchBytes = 0;
  #headers: Headers = {};
  #isClosed = false;

  constructor(
    private readonly stream: MessageStream,
    private readonly target: string,
  ) {}

  /** `body` is JSON, and must not change until the reply has come. */
  exchange(type: string, body: Buffer, headers: Headers, timeoutMs: number): Promise<LaneReply> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) throw this.#closedError();
      const isFull = this.#batchBytes >= LANE.batchBytes || this.#batch.length >= LANE.batchRequests * SLOTS;
      if (isFull || !sameHeaders(headers, this.#headers)) this.#flush();
      if (this.#batch.length === 0) setImmediate(this.#flush);
      const id = (this.#lastId % LAST_ID) + 1;
      this.#lastId = id;
      this.#headers = headers;
      this.#batch.push(id, type, body);
      this.#batchBytes += body.length;
      const timer = setTimeout(() => {
        this.#pending.delete(id);
        reject(timedOut(this.target, timeoutMs));
      }, timeoutMs);
      this.#pending.set(id, { resolve, reject, timer });
    });
  }

  /** Throws if it is not a batch. */
  receive(bytes: Buffer): void {
    const batch = decodeBatch(bytes);
    for (let at = 0; at < batch.length; at += SLOTS) {
      const id = batch[at] as number;
      const pending = this.#pending.get(id);
      this.#pending.delete(id);
      clearTimeout(pending?.timer);
      pending?.resolve({ type: batch[at + 1] as string, body: batch[at + 2] as LaneReply["body"] });
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#batch = [];
    for (const { timer, reject } of this.#pending.values()) {
      clearTimeout(timer);
      reject(this.#closedError());
    }
    this.#pending.clear();
  }

  readonly #flush = (): void => {
    if (this.#batch.length === 0) return;
    this.stream.write(encodePayload(LANE.requests, encodeBatch(this.#batch), this.#headers));
    this.#batch = [];
    this.#batchBytes = 0;
  };

  #closedError(): ClientError {
    return new ClientError("closed", `the connection to ${this.target} has closed`);
  }
}
