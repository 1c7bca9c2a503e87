import { pack } from "msgpackr";
import type { Clock } from "../base/clock.js";
import type { Failure, Outcome } from "../base/errors.js";
import type { ClusterView } from "../model/raft.js";
import { bundleCommands, MAX_PROPOSER_ID, type PackedCommand } from "../model/raft-entry.js";
import type { MachineName } from "../model/state-machine.js";
import type { Done, Mailbox } from "./mailbox.js";
import { type PostOffice, settlerOf } from "./post-office.js";
import { proposerAddress, RAFT, type RaftProtocol } from "./protocols/raft.js";

const MAX_COMMAND_BYTES = 32 * 2 ** 20;
const MAX_PENDING_BYTES = 64 * 2 ** 20;
/** Charged for each pending command on top of its size, so that tiny ones are bounded too. */
const PENDING_OVERHEAD_BYTES = 512;
/** A bundle is forwarded to the leader whole, so it must not grow with the load. */
const BUNDLE_BYTES = 2 ** 20;
const PASSED: Outcome<null> = { ok: true, value: null };

/**
 * One thread's way to the replicated state: make one per thread. What is asked in one event-loop turn
 * travels as one message. A callback may run before the call that took it returns.
 */
export class ConsensusClient {
  /** Undefined until the Raft actor has started. */
  view: ClusterView | undefined;
  private readonly raft: Mailbox<RaftProtocol>;
  private readonly proposerId: number;
  private readonly pending = new Map<number, { bytes: number; done: Done<unknown> }>();
  private readonly watchers: ((view: ClusterView) => void)[] = [];
  private pendingBytes = 0;
  private nextSequence = 0;
  private unsent: PackedCommand[] = [];
  private unsentBytes = 0;
  private readers: Done<null>[] = [];
  private barrierFree: Int32Array = new Int32Array(1);

  constructor(
    office: PostOffice,
    thread: string,
    private readonly clock: Clock,
    random: () => number = Math.random,
  ) {
    const replyTo = proposerAddress(thread);
    this.proposerId = Math.floor(random() * MAX_PROPOSER_ID);
    this.raft = office.mailbox(RAFT);
    office.host(replyTo, {
      applied: ({ firstSequence, results }): void => {
        for (let at = 0; at < results.length; at++) {
          this.settle(firstSequence + at, { ok: true, value: results[at] });
        }
      },
      failed: ({ firstSequence, count, failure }): void => {
        for (let at = 0; at < count; at++) this.settle(firstSequence + at, { ok: false, failure });
      },
      viewChanged: (view): void => {
        this.view = view;
        for (const watcher of this.watchers) watcher(view);
      },
    });
    this.raft.request("attach", { proposerId: this.proposerId, replyTo }, (outcome) => {
      if (outcome.ok) this.barrierFree = new Int32Array(outcome.value);
    });
  }

  /** Calls back with the present view, if there is one, and with each later one. */
  watch(watcher: (view: ClusterView) => void): void {
    this.watchers.push(watcher);
    if (this.view) watcher(this.view);
  }

  /**
   * Gives the machine's result once a majority has synced the command and this node has applied it.
   * After `unavailable`, `overloaded` or `invalid` it will never be applied; after `outcome-unknown` it
   * may be. Commands that are pending together may be applied in any order.
   */
  submit<Result>(machine: MachineName, command: unknown, done: Done<Result>): void {
    const packed = pack(command);
    const bytes = packed.length + PENDING_OVERHEAD_BYTES;
    const failure = this.refusal(bytes);
    if (failure) {
      done({ ok: false, failure });
      return;
    }
    if (this.unsent.length === 0) this.clock.defer(this.sendCommands);
    this.pending.set(this.nextSequence++, { bytes, done: done as Done<unknown> });
    this.pendingBytes += bytes;
    this.unsent.push({ machine, packed });
    this.unsentBytes += bytes;
    if (this.unsentBytes >= BUNDLE_BYTES) this.sendCommands();
  }

  /** `submit` for code that may await. */
  propose<Result>(machine: MachineName, command: unknown): Promise<Result> {
    return new Promise((resolve, reject) =>
      this.submit<Result>(machine, command, settlerOf(resolve, reject)),
    );
  }

  /** True while a read needs no barrier, as in a cluster of one. Costs one load from shared memory. */
  get isCurrent(): boolean {
    return Atomics.load(this.barrierFree, 0) === 1;
  }

  /**
   * Calls back once this node's machines hold every write acknowledged, on any node, before the call.
   * Fails with `unavailable` if no leader confirms that in time.
   */
  whenCurrent(done: Done<null>): void {
    if (this.isCurrent) done(PASSED);
    else if (this.readers.push(done) === 1) this.clock.defer(this.sendBarrier);
  }

  /** `whenCurrent` for code that may await. */
  readBarrier(): Promise<null> {
    return new Promise((resolve, reject) => this.whenCurrent(settlerOf(resolve, reject)));
  }

  private refusal(bytes: number): Failure | undefined {
    if (bytes > MAX_COMMAND_BYTES) {
      return { code: "invalid", message: `a write may take at most ${MAX_COMMAND_BYTES} bytes` };
    }
    if (this.pendingBytes + bytes > MAX_PENDING_BYTES) {
      return { code: "overloaded", message: "durable writes are backed up; retry shortly" };
    }
    return undefined;
  }

  private readonly sendCommands = (): void => {
    if (this.unsent.length === 0) return;
    const firstSequence = this.nextSequence - this.unsent.length;
    this.raft.tell("propose", bundleCommands(this.proposerId, firstSequence, this.unsent));
    this.unsent = [];
    this.unsentBytes = 0;
  };

  private readonly sendBarrier = (): void => {
    const readers = this.readers;
    this.readers = [];
    this.raft.request("readBarrier", null, (outcome) => {
      for (const done of readers) done(outcome);
    });
  };

  private settle(sequence: number, outcome: Outcome<unknown>): void {
    const command = this.pending.get(sequence);
    if (!command) throw new Error("a command was answered twice");
    this.pending.delete(sequence);
    this.pendingBytes -= command.bytes;
    command.done(outcome);
  }
}
