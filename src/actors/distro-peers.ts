import { type ErrorCode, quote, ServerError } from "../base/errors.js";
import type { Check } from "../distro/shapes.js";
import type { NodeId } from "../model/member.js";
import type { PeerState, PeerView } from "../model/peer-view.js";
import type { Done, Reply } from "../runtime/mailbox.js";
import { PEERS, type Question } from "../runtime/protocols/distro.js";
import type { Surroundings } from "../runtime/surroundings.js";

/** Carries a question to `Peers.answer` on another node. Calls back once, in a later turn, by its timeout. */
export type Carrier = (address: string, question: Question, done: Done<unknown>) => void;

type Handler<Answer> = (data: unknown, reply: Reply<Answer>, from: NodeId) => void;

/** For each peer, so that one that hangs cannot use up the others' share. */
const MOST_OPEN_QUESTIONS = 256;
/** A refused message is sent again and again. */
const BETWEEN_COMPLAINTS_MS = 60_000;

export function replyTo<Value>(done: Done<Value>): Reply<Value> {
  return {
    ok: (value): void => done({ ok: true, value }),
    fail: ({ code, message }): void => done({ ok: false, failure: { code, message } }),
  };
}

export function passTo<Value>(reply: Reply<Value>): Done<Value> {
  return (outcome): void => (outcome.ok ? reply.ok(outcome.value) : reply.fail(outcome.failure));
}

/** The state thread's way to the other nodes: which of them answer, and questions to and from them. */
export class Peers {
  /** Replaced, never changed. */
  view: PeerView = { self: "", members: [] };
  private readonly watchers: ((view: PeerView) => void)[] = [];
  private readonly handlers = new Map<string, Handler<unknown>>();
  private nextComplaintMs = 0;
  private readonly open = new Map<NodeId, number>();

  constructor(
    private readonly world: Pick<Surroundings, "clock" | "office" | "log">,
    private readonly carry: Carrier,
  ) {
    const { office } = world;
    office.host(PEERS, {
      view: (_nothing, reply) => reply.ok(this.view),
      ask: (question, reply) => this.ask(question, passTo(reply)),
      serve: ({ handler, address }) =>
        this.serve(handler, (data, reply, from) =>
          office.mailbox(address).request("answer", { handler, data, from }, passTo(reply)),
        ),
    });
  }

  /** Calls back with the present view, and with each later one. */
  watch(watcher: (view: PeerView) => void): void {
    this.watchers.push(watcher);
    watcher(this.view);
  }

  /** Called by the Distro actor, whose exchanges show who answers. */
  show(view: PeerView): void {
    this.view = view;
    for (const watcher of this.watchers) watcher(view);
  }

  /** The handler checks its data. A `ServerError` that it throws becomes its reply. */
  serve<Answer>(name: string, handler: Handler<Answer>): void {
    this.handlers.set(name, handler as Handler<unknown>);
  }

  /** Calls back once, in a later turn. `PeersProtocol.ask` lists the failures; an answer that is not sound counts as none. */
  ask<Answer>(question: Question, onOutcome: Done<Answer>, isSound: Check = (): boolean => true): void {
    const { node, handler, data } = question;
    const done = onOutcome as Done<unknown>;
    const { clock } = this.world;
    const refuse = (code: ErrorCode, message: string): void =>
      clock.defer(() => done({ ok: false, failure: { code, message } }));
    const member = this.member(node);
    if (node === this.view.self) clock.defer(() => this.answer(node, handler, data, replyTo(done)));
    else if (!member) refuse("unavailable", `node ${quote(node)} is not a member`);
    else if (this.open.get(node) === MOST_OPEN_QUESTIONS)
      refuse("overloaded", `${member.address} has too many questions to answer`);
    else {
      this.count(node, 1);
      this.carry(member.address, question, (outcome) => {
        this.count(node, -1);
        if (outcome.ok && !isSound(outcome.value)) {
          const message = `${member.address} gave a malformed answer`;
          this.complain(node, handler, message);
          done({ ok: false, failure: { code: "outcome-unknown", message } });
        } else {
          done(outcome);
        }
      });
    }
  }

  answer(from: NodeId, name: string, data: unknown, reply: Reply<unknown>): void {
    const handler = this.handlers.get(name);
    try {
      if (from !== this.view.self && !this.member(from))
        throw new ServerError("unavailable", "the node asked does not know the asker as a member");
      if (!handler) throw new ServerError("unsupported", `the node asked does not serve ${quote(name)}`);
      handler(data, reply, from);
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      if (error.code === "invalid") this.complain(from, name, error.message);
      reply.fail(error);
    }
  }

  private complain(node: NodeId, handler: string, reason: string): void {
    const { clock, log } = this.world;
    if (clock.monotonicMs() < this.nextComplaintMs) return;
    this.nextComplaintMs = clock.monotonicMs() + BETWEEN_COMPLAINTS_MS;
    log.warn(
      { peer: this.member(node)?.address, handler, reason },
      "refused a malformed message from a peer",
    );
  }

  private member(node: NodeId): PeerState | undefined {
    return this.view.members.find(({ id }) => id === node);
  }

  private count(node: NodeId, change: number): void {
    const open = (this.open.get(node) ?? 0) + change;
    if (open === 0) this.open.delete(node);
    else this.open.set(node, open);
  }
}
