import assert from "node:assert";
import type { Clock } from "../base/clock.js";
import { type Failure, ServerError } from "../base/errors.js";
import type { Address, Done, Handlers, Mailbox, Reply } from "./mailbox.js";

/** Letters laid end to end, four slots each, as a flat array clones faster than objects do. */
export type Batch = unknown[];

/** Carries a batch to another thread, which hands it to its own office's `receive`. */
export type Link = (batch: Batch) => void;

type Handler = (message: unknown, reply: Reply<unknown>) => void;

const SLOTS = 4;
const NO_REPLY_WANTED = -1;
/** In place of an address: the letter has the address and kind of the one before, which are then not cloned again. */
const DITTO = null;
const SUCCEEDED = 0;
const FAILED = 1;
const IGNORED: Reply<unknown> = { ok(): void {}, fail(): void {} };

/** Made apart from the question, which a closure would keep in memory until the answer. */
export function settlerOf<Value>(
  resolve: (value: Value) => void,
  reject: (error: ServerError) => void,
): Done<Value> {
  return (outcome) => (outcome.ok ? resolve(outcome.value) : reject(ServerError.from(outcome.failure)));
}

/** The letters for one thread, this one included, gathered until the end of the turn. */
class Outbox {
  private batch: Batch = [];
  private lastAddress: string | undefined;
  private lastKind: string | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly link: Link,
  ) {}

  send(address: string, kind: string, replyId: number, body: unknown): void {
    if (address === this.lastAddress && kind === this.lastKind) this.add(DITTO, DITTO, replyId, body);
    else this.add(address, kind, replyId, body);
    this.lastAddress = address;
    this.lastKind = kind;
  }

  /** A reply has no address, and says in place of a kind whether it succeeded. */
  answer(replyId: number, result: typeof SUCCEEDED | typeof FAILED, body: unknown): void {
    this.add(undefined, result, replyId, body);
  }

  private add(address: unknown, kind: unknown, replyId: number, body: unknown): void {
    if (this.batch.length === 0) this.clock.defer(this.flush);
    this.batch.push(address, kind, replyId, body);
  }

  private readonly flush = (): void => {
    const batch = this.batch;
    this.batch = [];
    this.lastAddress = undefined;
    this.link(batch);
  };
}

class PendingReply implements Reply<unknown> {
  constructor(
    private readonly outbox: Outbox,
    private id: number,
  ) {}

  ok(value: unknown): void {
    this.outbox.answer(this.takeId(), SUCCEEDED, value);
  }

  fail({ code, message }: Failure): void {
    this.outbox.answer(this.takeId(), FAILED, { code, message });
  }

  /** Ids are used again, so a second answer would settle another question. */
  private takeId(): number {
    const { id } = this;
    assert(id !== NO_REPLY_WANTED, "a message was answered twice");
    this.id = NO_REPLY_WANTED;
    return id;
  }
}

/** One thread's end of the mail: delivers to the actors hosted here, and batches for the rest. */
export class PostOffice {
  private readonly actors = new Map<string, Record<string, Handler>>();
  /** Threads start in parallel, so mail can come for an actor that is still being set up. */
  private readonly held = new Map<string, (() => void)[]>();
  private readonly outboxes = new Map<string, Outbox>();
  /**
   * By reply id. Not a Map: under such turnover it keeps replacing its table, and each one left in the old
   * generation keeps its finished requests alive for the collector to copy.
   */
  private readonly awaited: (Done<unknown> | undefined)[] = [];
  private readonly freeIds: number[] = [];

  constructor(
    private readonly clock: Clock,
    thread: string,
    private readonly threadOf: (address: string) => string,
  ) {
    this.connect(thread, (batch) => this.receive(thread, batch));
  }

  connect(thread: string, link: Link): void {
    this.outboxes.set(thread, new Outbox(this.clock, link));
  }

  host<Protocol>(address: Address<Protocol>, handlers: Handlers<Protocol>): void {
    assert(!this.actors.has(address), `${address} is hosted twice`);
    this.actors.set(address, handlers as Record<string, Handler>);
    for (const deliver of this.held.get(address) ?? []) deliver();
    this.held.delete(address);
  }

  mailbox<Protocol>(address: Address<Protocol>): Mailbox<Protocol> {
    const outbox = this.outbox(this.threadOf(address));
    const request = (kind: string, message: unknown, done: Done<unknown>): void => {
      const replyId = this.freeIds.pop() ?? this.awaited.length;
      this.awaited[replyId] = done;
      outbox.send(address, kind, replyId, message);
    };
    return {
      tell: (kind: string, message: unknown): void => outbox.send(address, kind, NO_REPLY_WANTED, message),
      request,
      ask: (kind: string, message: unknown): Promise<unknown> =>
        new Promise((resolve, reject) => request(kind, message, settlerOf(resolve, reject))),
    } as Mailbox<Protocol>;
  }

  receive(fromThread: string, batch: Batch): void {
    const back = this.outbox(fromThread);
    let address = "";
    let kind = "";
    for (let at = 0; at < batch.length; at += SLOTS) {
      const replyId = batch[at + 2] as number;
      const body = batch[at + 3];
      if (batch[at] === undefined) {
        this.settle(replyId, batch[at + 1] === SUCCEEDED, body);
      } else {
        address = (batch[at] as string | typeof DITTO) ?? address;
        kind = (batch[at + 1] as string | typeof DITTO) ?? kind;
        const reply = replyId === NO_REPLY_WANTED ? IGNORED : new PendingReply(back, replyId);
        this.deliver(address, kind, body, reply);
      }
    }
  }

  private deliver(address: string, kind: string, message: unknown, reply: Reply<unknown>): void {
    const handlers = this.actors.get(address);
    if (!handlers) {
      this.hold(address, kind, message, reply);
      return;
    }
    try {
      (handlers[kind] as Handler).call(handlers, message, reply);
    } catch (error) {
      // A failure that nobody is waiting for would vanish, so it stops the node like any other bug.
      if (!(error instanceof ServerError) || reply === IGNORED) throw error;
      reply.fail(error);
    }
  }

  /** Apart from `deliver`, where the closure would cost every letter an allocation. */
  private hold(address: string, kind: string, message: unknown, reply: Reply<unknown>): void {
    const held = this.held.get(address) ?? [];
    held.push(() => this.deliver(address, kind, message, reply));
    this.held.set(address, held);
  }

  private settle(replyId: number, succeeded: boolean, body: unknown): void {
    const done = this.awaited[replyId] as Done<unknown>;
    this.awaited[replyId] = undefined;
    this.freeIds.push(replyId);
    done(succeeded ? { ok: true, value: body } : { ok: false, failure: body as Failure });
  }

  private outbox(thread: string): Outbox {
    const outbox = this.outboxes.get(thread);
    assert(outbox, `no link to thread ${thread}`);
    return outbox;
  }
}
