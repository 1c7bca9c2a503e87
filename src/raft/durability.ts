import type { HardState } from "../model/raft.js";
import type { LogStore } from "../model/raft-ports.js";
import type { RaftLog } from "./log.js";

/** A sync that takes this long means a failing disk. */
const STALL_TICKS = 30;
/** The commit index is only a hint for a restart without a leader, so it is not worth a sync of its own each time. */
const COMMIT_SAVE_TICKS = 10;

/** Turns a turn's changes into one write, and holds back what must not happen before they are on disk. */
export class Durability {
  private changed: boolean;
  /** Waiting for the write that the next flush makes. */
  private waiting: (() => void)[] = [];
  /** Waiting for each write under way. */
  private readonly writes: (() => void)[][] = [];
  private ticksWithoutSync = 0;
  private ticksSinceSave = 0;

  constructor(
    public state: HardState,
    isNew: boolean,
    private readonly log: RaftLog,
    private readonly store: Pick<LogStore, "write">,
  ) {
    this.changed = isNew;
  }

  get stalled(): boolean {
    return this.ticksWithoutSync >= STALL_TICKS;
  }

  update(change: Partial<HardState>): void {
    this.state = { ...this.state, ...change };
    this.changed = true;
  }

  /** Runs a task once the state and the log, as they are now, would survive a crash. */
  whenSynced(task: () => void): void {
    const queue = this.changed || this.log.hasUnwritten ? this.waiting : this.writes.at(-1);
    if (queue) queue.push(task);
    else task();
  }

  tick(): void {
    if (this.writes.length > 0) this.ticksWithoutSync++;
    const isDue = ++this.ticksSinceSave >= COMMIT_SAVE_TICKS && !this.stalled;
    if (isDue && this.safeCommitIndex > this.state.commitIndex) this.changed = true;
  }

  flush(): void {
    if (!this.changed && !this.log.hasUnwritten) return;
    const write = this.log.takeWrite();
    if (this.changed) {
      this.state = write.state = { ...this.state, commitIndex: this.safeCommitIndex };
      this.changed = false;
      this.ticksSinceSave = 0;
    }
    this.writes.push(this.waiting);
    this.waiting = [];
    this.store.write(write, this.synced);
  }

  /** Past what is synced, the disk may still hold entries that were replaced. */
  private get safeCommitIndex(): number {
    return Math.min(this.log.commitIndex, this.log.syncedIndex);
  }

  private readonly synced = (): void => {
    this.ticksWithoutSync = 0;
    this.log.wrote();
    for (const task of this.writes.shift() as (() => void)[]) task();
  };
}
