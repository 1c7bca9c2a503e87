import type { NodeId } from "../model/member.js";
import { PATIENCE_TICKS } from "../raft/limits.js";
import type { Raft } from "../raft/raft.js";
import type { Reply } from "../runtime/mailbox.js";
import { BEHIND, NO_LEADER } from "./raft-failures.js";
import type { Send } from "./raft-messages.js";

const ASK_AGAIN_TICKS = 3;

/** The barriers of one turn, which share one question to the leader. */
interface Batch {
  replies: Reply<null>[];
  index: number | undefined;
  ticks: number;
}

/** Holds each read barrier until this node has applied all that the leader had committed after it arrived. */
export class Reads {
  staleAllowed = false;
  private readonly batches = new Map<number, Batch>();
  private arrived: Reply<null>[] = [];

  constructor(
    private readonly raft: Raft,
    private readonly send: Send,
    /** Random, so that an answer to this node's previous run fits no question of this one. */
    private nextId: number,
  ) {}

  add(reply: Reply<null>): void {
    this.arrived.push(reply);
  }

  /** Puts the open questions to a new leader. */
  retry(): void {
    for (const [id, batch] of this.batches) if (batch.index === undefined) this.ask(id);
  }

  tick(leaderlessTicks: number): void {
    for (const [id, batch] of this.batches) {
      if (Math.max(++batch.ticks, leaderlessTicks) >= PATIENCE_TICKS) this.giveUp(id, batch);
      else if (batch.index === undefined && batch.ticks % ASK_AGAIN_TICKS === 0) this.ask(id);
    }
  }

  askForArrived(): void {
    if (this.arrived.length === 0) return;
    const id = this.nextId++;
    const batch: Batch = { replies: this.arrived, index: undefined, ticks: 0 };
    this.arrived = [];
    this.batches.set(id, batch);
    if (this.staleAllowed && this.raft.leaderId === null) this.giveUp(id, batch);
    else this.ask(id);
  }

  release(appliedIndex: number): void {
    for (const [id, { index, replies }] of this.batches) {
      if (index === undefined || index > appliedIndex) continue;
      this.batches.delete(id);
      for (const reply of replies) reply.ok(null);
    }
  }

  onRead(from: NodeId, id: number): void {
    this.raft.leader?.readIndex((index) => this.send(from, { type: "readAt", id, index }));
  }

  onReadAt(id: number, index: number): void {
    const batch = this.batches.get(id);
    if (batch) batch.index ??= index;
  }

  private ask(id: number): void {
    const { leader, leaderId } = this.raft;
    if (leader) leader.readIndex((index) => this.onReadAt(id, index));
    else if (leaderId !== null) this.send(leaderId, { type: "read", id });
  }

  private giveUp(id: number, { index, replies }: Batch): void {
    this.batches.delete(id);
    for (const reply of replies) {
      if (this.staleAllowed) reply.ok(null);
      else reply.fail(index === undefined ? NO_LEADER : BEHIND);
    }
  }
}
