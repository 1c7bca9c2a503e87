import assert from "node:assert";
import { ServerError } from "../base/errors.js";
import type { Membership } from "../model/member.js";
import type { Entry, SnapshotMeta } from "../model/raft.js";
import { membershipIn } from "../model/raft-entry.js";
import type { LogWrite, Recovered } from "../model/raft-ports.js";
import { ENTRY_OVERHEAD_BYTES } from "./limits.js";

const NO_MEMBERS: Membership = { members: [], featureLevel: 0, removed: [] };

interface Change {
  index: number;
  membership: Membership;
}

/** The end of the log, in memory, with what has yet to reach the disk. */
export class RaftLog {
  /** The entry before the first one held. It is committed. */
  baseIndex = 0;
  commitIndex = 0;
  /** Up to here, a crash would leave the log as it is now. */
  syncedIndex = 0;
  private baseTerm = 0;
  private entries: Entry[] = [];
  /** Running totals of size: the first is at the base, and one follows for each entry. */
  private totals = [0];
  /** The first is in force at the base. */
  private changes: Change[];
  private writtenIndex = 0;
  private restartAfter: number | undefined;
  /** For each write under way, how far its entries still agree with the log. */
  private syncing: number[] = [];

  constructor({ state, snapshot, entries }: Recovered) {
    this.changes = [{ index: 0, membership: state?.founding?.membership ?? NO_MEMBERS }];
    const firstIndex = entries[0]?.index;
    const snapshotIndex = snapshot?.index ?? 0;
    if ((firstIndex ?? 0) > snapshotIndex + 1) {
      throw new ServerError(
        "cannot-start",
        `entries ${snapshotIndex + 1} to ${(firstIndex as number) - 1} are in neither the snapshot nor the log; ` +
          "empty the data directory to rejoin the cluster as a new member",
      );
    }
    if (snapshot) this.restart(snapshot);
    const continues =
      !snapshot ||
      firstIndex === snapshotIndex + 1 ||
      entries[snapshotIndex - (firstIndex ?? 0)]?.term === snapshot.term;
    if (continues) {
      this.restartAfter = undefined;
      for (const { index, term, data } of entries) if (index > snapshotIndex) this.append(term, data);
    }
    this.syncedIndex = this.writtenIndex = this.lastIndex;
    this.commit(state?.commitIndex ?? 0);
  }

  get lastIndex(): number {
    return this.baseIndex + this.entries.length;
  }

  get lastTerm(): number {
    return this.entries.at(-1)?.term ?? this.baseTerm;
  }

  /** A membership takes effect as soon as it is in the log. */
  get membership(): Membership {
    return (this.changes.at(-1) as Change).membership;
  }

  get membershipIndex(): number {
    return (this.changes.at(-1) as Change).index;
  }

  get hasUnwritten(): boolean {
    return this.writtenIndex < this.lastIndex || this.restartAfter !== undefined;
  }

  membershipAt(index: number): Membership {
    return (this.changes.findLast((change) => change.index <= index) as Change).membership;
  }

  termAt(index: number): number | undefined {
    return index === this.baseIndex ? this.baseTerm : this.entries[index - this.baseIndex - 1]?.term;
  }

  bytesAfter(index: number): number {
    return (this.totals.at(-1) as number) - (this.totals[Math.max(0, index - this.baseIndex)] as number);
  }

  /** The lowest index that has no more than this many bytes after it. */
  startOfLast(bytes: number): number {
    return this.lastWhere(this.lastIndex, (index) => this.bytesAfter(index) > bytes) + 1;
  }

  /** The highest index, up to a limit, whose term is no later than this one. It may be below the base. */
  lastWithin(maxIndex: number, maxTerm: number): number {
    return this.lastWhere(
      Math.min(maxIndex, this.lastIndex),
      (index) => (this.termAt(index) as number) <= maxTerm,
    );
  }

  /** The data of at least one entry, and of the next ones of the same term for as long as they fit. */
  batch(firstIndex: number, lastIndex: number, maxBytes: number): Uint8Array[] {
    const first = firstIndex - this.baseIndex - 1;
    const { term, data } = this.entries[first] as Entry;
    const maxTotal = (this.totals[first] as number) + maxBytes;
    const batch = [data];
    for (let at = first + 1; at < lastIndex - this.baseIndex; at++) {
      const entry = this.entries[at] as Entry;
      if (entry.term !== term || (this.totals[at + 1] as number) > maxTotal) break;
      batch.push(entry.data);
    }
    return batch;
  }

  found(membership: Membership): void {
    assert(this.lastIndex === 0, "a node that has a log cannot enter another cluster");
    this.changes = [{ index: 0, membership }];
  }

  append(term: number, data: Uint8Array): void {
    assert(term >= this.lastTerm, "terms went backwards in the log");
    const index = this.lastIndex + 1;
    this.entries.push({ index, term, data });
    this.totals.push((this.totals.at(-1) as number) + data.length + ENTRY_OVERHEAD_BYTES);
    const membership = membershipIn(data);
    if (membership) this.changes.push({ index, membership });
  }

  truncateAfter(index: number): void {
    assert(index >= this.commitIndex, "a committed entry was about to be replaced");
    this.entries.length = index - this.baseIndex;
    this.totals.length = this.entries.length + 1;
    this.changes = this.changes.filter((change) => change.index <= index);
    this.writtenIndex = Math.min(this.writtenIndex, index);
    this.syncedIndex = Math.min(this.syncedIndex, index);
    this.syncing = this.syncing.map((through) => Math.min(through, index));
  }

  commit(index: number): void {
    assert(index <= this.lastIndex, "commit ran ahead of the log");
    if (index > this.commitIndex) this.commitIndex = index;
  }

  /** Replaces the whole log by a snapshot that is already on disk. */
  restart({ index, term, membership }: SnapshotMeta): void {
    assert(index >= this.commitIndex, "a snapshot was about to undo committed entries");
    this.baseIndex = this.commitIndex = this.syncedIndex = this.writtenIndex = this.restartAfter = index;
    this.baseTerm = term;
    this.entries = [];
    this.totals = [0];
    this.changes = [{ index, membership }];
    this.syncing.fill(index);
  }

  /** Frees memory only. What the disk keeps is decided by snapshots. */
  forget(throughIndex: number): void {
    const index = Math.min(throughIndex, this.commitIndex, this.writtenIndex);
    const count = index - this.baseIndex;
    if (count <= 0) return;
    this.baseTerm = this.termAt(index) as number;
    this.baseIndex = index;
    // In place: a busy cluster does this at every tick, and copies so large set off full collections.
    this.entries.splice(0, count);
    this.totals.splice(0, count);
    this.changes = this.changes.slice(this.changes.findLastIndex((change) => change.index <= index));
  }

  /** Each write taken must be reported to `wrote` once it is synced, in order. */
  takeWrite(): LogWrite {
    const write: LogWrite = { entries: this.entries.slice(this.writtenIndex - this.baseIndex) };
    if (this.restartAfter !== undefined) write.restartAfter = this.restartAfter;
    this.restartAfter = undefined;
    this.writtenIndex = this.lastIndex;
    this.syncing.push(this.lastIndex);
    return write;
  }

  wrote(): void {
    this.syncedIndex = Math.max(this.syncedIndex, this.syncing.shift() as number);
  }

  /** Bisects for the last index that passes a test which, once failed, fails for all later ones. */
  private lastWhere(maxIndex: number, passes: (index: number) => boolean): number {
    let low = Math.min(maxIndex, this.baseIndex - 1);
    for (let high = maxIndex; low < high; ) {
      const middle = Math.ceil((low + high) / 2);
      if (passes(middle)) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
