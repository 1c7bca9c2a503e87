import { type Outcome, ServerError } from "../base/errors.js";
import type { SnapshotMeta } from "../model/raft.js";
import { bundle } from "../model/raft-entry.js";
import type { LogStore } from "../model/raft-ports.js";
import type { RaftLimits } from "../raft/limits.js";
import type { Raft } from "../raft/raft.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { ReplicaProtocol } from "../runtime/protocols/replica.js";
import type { Proposals } from "./raft-proposals.js";

/** One is being applied while the next is on its way. More would only lengthen the state thread's turns. */
const BATCHES_IN_FLIGHT = 2;

/** Feeds committed entries to the replica at the pace it takes them, and keeps the log short. */
export class Applier {
  appliedIndex = 0;
  /** The stored snapshot is replaced by one writer at a time, and not while it is being read. */
  snapshotFile: "idle" | "loading" | "saving" | "receiving" = "idle";
  /** The size of the last snapshot that this run saved. */
  snapshotBytes: number | undefined;
  private sentIndex = 0;
  private batchesInFlight = 0;
  /** A machine's store can be ahead after a restart, and until the others draw level there is no one index. */
  private levelAtIndex = 0;
  private unsavedBytes = 0;

  constructor(
    private readonly raft: Raft,
    private readonly replica: Mailbox<ReplicaProtocol>,
    private readonly store: Pick<LogStore, "compact">,
    private readonly proposals: Proposals,
    private readonly limits: RaftLimits,
    public snapshot: SnapshotMeta | undefined,
  ) {}

  /** The machines or their snapshots have fallen so far behind that the log must stop growing. */
  get isBackedUp(): boolean {
    return this.backlogBytes > this.limits.logBytes;
  }

  /**
   * Backed up by what this node can work off alone. Uncommitted entries go only when a leader sends
   * more, so a follower that asked to be spared on their account would wait for ever.
   */
  get needsRest(): boolean {
    const { log } = this.raft;
    return this.backlogBytes - log.bytesAfter(log.commitIndex) > this.limits.logBytes;
  }

  /** Whether the machines, when they get the next letter, will all be at one index. */
  get isLevel(): boolean {
    return this.snapshotFile !== "loading" && this.sentIndex >= this.levelAtIndex;
  }

  private get backlogBytes(): number {
    return this.unsavedBytes + this.raft.log.bytesAfter(this.sentIndex);
  }

  /** A large state is saved less often, so that snapshots cost no more than the log they replace. */
  private get saveAfterBytes(): number {
    const { snapshotAfterBytes, logBytes } = this.limits;
    return Math.min(Math.max(snapshotAfterBytes, this.snapshotBytes ?? 0), logBytes / 2);
  }

  /** Brings the machines to the stored snapshot. */
  load(onLoaded?: () => void): void {
    const { log } = this.raft;
    const index = this.snapshot?.index ?? 0;
    this.snapshotFile = "loading";
    this.sentIndex = index;
    this.unsavedBytes = 0;
    this.replica.request("load", { snapshot: this.snapshot ?? null, lastIndex: log.lastIndex }, (outcome) => {
      this.levelAtIndex = valueOrStop(outcome);
      log.commit(this.levelAtIndex);
      this.appliedIndex = index;
      this.snapshotFile = "idle";
      onLoaded?.();
    });
  }

  /** The leader's snapshot has replaced the stored one. */
  install(snapshot: SnapshotMeta): void {
    this.raft.install(snapshot);
    this.onStored(snapshot);
    if (snapshot.index <= this.sentIndex) return;
    this.proposals.onEntriesSkipped();
    this.load();
  }

  /** Starts a complete snapshot of the machines. They must be level. */
  openStream(onOpen: (stream: number, meta: SnapshotMeta) => void): void {
    const meta = this.describe(true);
    this.replica.request("openStream", null, (outcome) => onOpen(valueOrStop(outcome), meta));
  }

  /** Waiting for this node's own sync keeps a machine's store from ever being ahead of the log on disk. */
  flush(): void {
    if (this.snapshotFile === "loading") return;
    const { log } = this.raft;
    const readyIndex = Math.min(log.commitIndex, log.syncedIndex);
    while (this.sentIndex < readyIndex && this.batchesInFlight < BATCHES_IN_FLIGHT)
      this.sendBatch(readyIndex);
    // A complete snapshot repeats what the stores hold, so it is soon replaced by a smaller one.
    const isDue = this.unsavedBytes >= this.saveAfterBytes || this.snapshot?.complete;
    if (isDue && this.snapshotFile === "idle" && this.isLevel) this.save();
  }

  /** Lets go of applied entries, except what other members may yet ask for. */
  tick(): void {
    const { log, leader } = this.raft;
    const { retainedBytes, logBytes } = this.limits;
    const spareIndex = log.startOfLast(log.membership.members.length > 1 ? retainedBytes : 0);
    const wantedIndex = Math.max(leader?.wantedAfterIndex ?? spareIndex, log.startOfLast(logBytes));
    log.forget(Math.min(this.appliedIndex, spareIndex, wantedIndex));
  }

  private sendBatch(readyIndex: number): void {
    const { log } = this.raft;
    const firstIndex = this.sentIndex + 1;
    const entries = log.batch(firstIndex, readyIndex, this.limits.batchBytes);
    const lastIndex = this.sentIndex + entries.length;
    const awaited = this.proposals.claim(firstIndex, log.termAt(firstIndex) as number, entries);
    this.unsavedBytes += log.bytesAfter(this.sentIndex) - log.bytesAfter(lastIndex);
    this.sentIndex = lastIndex;
    this.batchesInFlight++;
    this.replica.request("apply", { firstIndex, entries: bundle(entries), awaited }, (outcome) => {
      valueOrStop(outcome);
      this.batchesInFlight--;
      this.appliedIndex = lastIndex;
    });
  }

  private save(): void {
    const meta = this.describe(false);
    const savedBytes = this.unsavedBytes;
    this.snapshotFile = "saving";
    this.replica.request("save", meta, (outcome) => {
      this.snapshotBytes = valueOrStop(outcome);
      this.unsavedBytes -= savedBytes;
      this.onStored(meta);
    });
  }

  private onStored(snapshot: SnapshotMeta): void {
    this.snapshot = snapshot;
    this.snapshotFile = "idle";
    // Entries that the snapshot overrules must be replaced on disk before those beneath them go.
    this.raft.disk.whenSynced(() => this.store.compact(snapshot.index));
  }

  private describe(complete: boolean): SnapshotMeta {
    const { log } = this.raft;
    const index = this.sentIndex;
    return { index, term: log.termAt(index) as number, membership: log.membershipAt(index), complete };
  }
}

export function valueOrStop<Value>(outcome: Outcome<Value>): Value {
  if (!outcome.ok) throw ServerError.from(outcome.failure);
  return outcome.value;
}
