import assert from "node:assert";
import type { Failure } from "../base/errors.js";
import type { NodeId } from "../model/member.js";
import { type Bundle, bundle, isCommand, proposerOf, sequenceOf, unbundle } from "../model/raft-entry.js";
import { BYTES_PER_TICK, PATIENCE_TICKS } from "../raft/limits.js";
import type { Raft } from "../raft/raft.js";
import type { Address, Mailbox } from "../runtime/mailbox.js";
import type { ProposerProtocol } from "../runtime/protocols/raft.js";
import type { Awaited } from "../runtime/protocols/replica.js";
import { NO_LEADER, UNKNOWN } from "./raft-failures.js";
import type { Declined, Forward, Send } from "./raft-messages.js";

/** How long a write may take while there is a leader. */
const DEADLINE_TICKS = 50;
const UNSENT = 0;

export interface Proposer {
  replyTo: Address<ProposerProtocol>;
  mailbox: Mailbox<ProposerProtocol>;
  /** By their first sequence. Their size is bounded by the proposer. */
  batches: Map<number, Batch>;
}

/** Commands that were proposed together, less those that have committed. */
interface Batch {
  proposer: Proposer;
  sequence: number;
  commands: Uint8Array[];
  /** The one term in which they may have been appended. */
  sentInTerm: number;
  ticks: number;
  deadlineTicks: number;
}

/** Takes this node's writes to the leader, and follows each until it has committed or failed. */
export class Proposals {
  readonly proposers = new Map<number, Proposer>();
  private readonly batches = new Set<Batch>();
  private committedTerm = 0;
  private retriedTerm = 0;

  constructor(
    private readonly raft: Raft,
    private readonly send: Send,
    /** Why this node can take no writes now. */
    private readonly refusal: () => Failure | undefined,
  ) {}

  add(packed: Bundle): void {
    const commands = unbundle(packed);
    const first = commands[0] as Uint8Array;
    const proposer = this.proposers.get(proposerOf(first));
    assert(proposer, "a thread proposed before it had attached");
    const batch: Batch = {
      proposer,
      sequence: sequenceOf(first),
      commands,
      sentInTerm: UNSENT,
      ticks: 0,
      deadlineTicks: DEADLINE_TICKS + packed.length / BYTES_PER_TICK,
    };
    proposer.batches.set(batch.sequence, batch);
    this.batches.add(batch);
    this.dispatch(batch);
  }

  /** Sends what has been waiting for a leader. */
  retry(): void {
    for (const batch of this.batches) if (batch.sentInTerm === UNSENT) this.dispatch(batch);
  }

  tick(leaderlessTicks: number): void {
    for (const batch of this.batches) {
      const isSent = batch.sentInTerm !== UNSENT;
      const limit = isSent && this.raft.leaderId !== null ? batch.deadlineTicks : PATIENCE_TICKS;
      if (Math.max(++batch.ticks, leaderlessTicks) >= limit) this.fail(batch, isSent ? UNKNOWN : NO_LEADER);
    }
    this.retry();
  }

  onForward(from: NodeId, { term, commands: packed }: Forward): void {
    const commands = unbundle(packed);
    const failure = term === this.raft.term ? this.append(commands) : null;
    if (failure === undefined) return;
    const first = commands[0] as Uint8Array;
    this.send(from, {
      type: "declined",
      term,
      proposerId: proposerOf(first),
      sequence: sequenceOf(first),
      failure,
    });
  }

  onDeclined({ term, proposerId, sequence, failure }: Declined): void {
    const batch = this.proposers.get(proposerId)?.batches.get(sequence);
    if (batch?.sentInTerm !== term) return;
    if (failure) this.fail(batch, failure);
    else batch.sentInTerm = UNSENT;
  }

  /** Is shown every committed entry, in order, and hands over those that are waited for. */
  claim(firstIndex: number, term: number, entries: Uint8Array[]): Awaited[] {
    this.committedTerm = term;
    const awaited: Awaited[] = [];
    for (let at = 0; at < entries.length && this.batches.size > 0; ) {
      const data = entries[at] as Uint8Array;
      const batch = isCommand(data) && this.proposers.get(proposerOf(data))?.batches.get(sequenceOf(data));
      if (!batch) {
        at++;
        continue;
      }
      // A batch is appended whole, so within one term nothing comes between its commands.
      const count = Math.min(batch.commands.length, entries.length - at);
      const { proposer, sequence } = batch;
      assert(sequenceOf(entries[at + count - 1] as Uint8Array) === sequence + count - 1, "a batch was torn");
      awaited.push({
        replyTo: proposer.replyTo,
        firstIndex: firstIndex + at,
        firstSequence: sequence,
        count,
      });
      proposer.batches.delete(sequence);
      batch.sequence += count;
      batch.commands = batch.commands.slice(count);
      if (batch.commands.length > 0) proposer.batches.set(batch.sequence, batch);
      else this.batches.delete(batch);
      at += count;
    }
    return awaited;
  }

  /** A snapshot took the place of entries, so there is no telling what was among them. */
  onEntriesSkipped(): void {
    for (const batch of this.batches) if (batch.sentInTerm !== UNSENT) this.fail(batch, UNKNOWN);
  }

  /**
   * Terms never fall along the log, so once a later term commits, what an earlier one has not committed
   * it never will, and is safe to send again. True if a later term has committed since the last call.
   */
  retryOverruled(): boolean {
    if (this.retriedTerm === this.committedTerm) return false;
    this.retriedTerm = this.committedTerm;
    for (const batch of this.batches) if (batch.sentInTerm < this.committedTerm) batch.sentInTerm = UNSENT;
    this.retry();
    return true;
  }

  private dispatch(batch: Batch): void {
    const { leaderId, term } = this.raft;
    if (leaderId === null) return;
    const isLeader = leaderId === this.raft.id;
    const failure = isLeader ? this.append(batch.commands) : this.refusal();
    if (failure) this.fail(batch, failure);
    if (failure !== undefined) return;
    if (!isLeader) this.send(leaderId, { type: "forward", term, commands: bundle(batch.commands) });
    batch.sentInTerm = term;
  }

  /** Undefined if the commands were appended, and null if they should wait for another leader. */
  private append(commands: Uint8Array[]): Failure | null | undefined {
    const { leader } = this.raft;
    if (!leader || leader.isHandingOver) return null;
    const failure = this.refusal();
    if (!failure) leader.append(commands);
    return failure;
  }

  private fail(batch: Batch, failure: Failure): void {
    const { proposer, sequence, commands } = batch;
    this.batches.delete(batch);
    proposer.batches.delete(sequence);
    proposer.mailbox.tell("failed", { firstSequence: sequence, count: commands.length, failure });
  }
}
