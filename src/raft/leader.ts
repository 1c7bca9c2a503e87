import assert from "node:assert";
import type { Membership, NodeId } from "../model/member.js";
import { bundle, membershipData, NO_OP_DATA } from "../model/raft-entry.js";
import { ELECTION_TICKS, type RaftLimits } from "./limits.js";
import type { RaftLog } from "./log.js";
import type { Alive, Mismatch, RaftMessage } from "./messages.js";
import { Progress } from "./progress.js";

/** A follower that answers heartbeats but has made no headway for this long may have lost a message. */
const STUCK_TICKS = 2;
/** Past this, a read is dropped, and whoever asked tries again or gives up. */
const MAX_WAITING_READS = 10_000;

export interface LeaderHost {
  readonly limits: RaftLimits;
  send(to: NodeId, message: RaftMessage): void;
  /** The log no longer reaches back to this follower. Call `snapshotEnded` when done, however it went. */
  sendSnapshot(to: NodeId): void;
}

type OnIndex = (index: number) => void;

/** One term of leadership. A leader is always a voter: it hands over before it is removed. */
export class Leader {
  readonly followers = new Map<NodeId, Progress>();
  /** This term's first entry. Until that commits, the leader cannot tell what earlier terms committed. */
  readonly firstIndex: number;
  ticks = 0;
  private voters: Progress[] = [];
  private round = 0;
  private newReads: OnIndex[] = [];
  private readonly rounds: { round: number; index: number; reads: OnIndex[] }[] = [];
  private handover: { to: Progress; ticks: number; told: boolean } | undefined;

  constructor(
    private readonly id: NodeId,
    readonly term: number,
    private readonly log: RaftLog,
    private readonly host: LeaderHost,
  ) {
    this.trackMembers();
    log.append(term, NO_OP_DATA);
    this.firstIndex = log.lastIndex;
    this.tick();
  }

  get isHandingOver(): boolean {
    return this.handover !== undefined;
  }

  get hasMajority(): boolean {
    return this.majority((voter) => !voter.lost);
  }

  /** Whether enough voters have room to commit more. */
  get hasRoom(): boolean {
    return this.majority((voter) => !voter.full && !voter.lost);
  }

  /**
   * One change at a time keeps the old and new majorities overlapping. Waiting for this term's first
   * entry rules out an uncommitted change by an earlier leader, which this one has never seen.
   */
  get canChangeMembership(): boolean {
    return !this.handover && this.log.commitIndex >= Math.max(this.firstIndex, this.log.membershipIndex);
  }

  /** The log after this index is still wanted by a follower that is trying to catch up. */
  get wantedAfterIndex(): number {
    const active = [...this.followers.values()].filter((follower) => follower.reachable && !follower.full);
    return Math.min(this.log.lastIndex, ...active.map((follower) => follower.matchIndex));
  }

  isCaughtUp(id: NodeId): boolean {
    const { reachable, full, matchIndex } = this.followers.get(id) as Progress;
    const hasMembership = matchIndex >= Math.max(this.log.membershipIndex, this.log.baseIndex);
    return (
      reachable && !full && hasMembership && this.log.bytesAfter(matchIndex) <= this.host.limits.windowBytes
    );
  }

  append(commands: Uint8Array[]): void {
    for (const data of commands) this.log.append(this.term, data);
  }

  changeMembership(membership: Membership): void {
    assert(this.canChangeMembership, "two changes of membership overlapped");
    this.log.append(this.term, membershipData(membership));
    this.trackMembers();
  }

  /** Gives an index that covers every write acknowledged before now, once a majority has confirmed this leader. */
  readIndex(onIndex: OnIndex): void {
    if (this.newReads.length + this.rounds.length < MAX_WAITING_READS) this.newReads.push(onIndex);
  }

  /** To the voter named, or else the best placed. False if there is no such voter that could lead now. */
  handOver(to?: NodeId): boolean {
    const [best] = this.voters
      .filter((voter) => (to ?? voter.id) === voter.id && this.isCaughtUp(voter.id))
      .sort((a, b) => a.silentTicks - b.silentTicks || b.matchIndex - a.matchIndex);
    if (best) this.handover ??= { to: best, ticks: 0, told: false };
    return best !== undefined;
  }

  snapshotEnded(id: NodeId): void {
    const follower = this.followers.get(id);
    if (follower?.mode === "restoring") follower.enter("probing", this.log.lastIndex + 1);
  }

  tick(): void {
    this.ticks++;
    for (const follower of this.followers.values()) {
      follower.silentTicks++;
      follower.stuckTicks++;
      this.sendHeartbeat(follower, this.round);
    }
    if (this.handover) {
      this.handover.told = false;
      if (++this.handover.ticks > ELECTION_TICKS) this.handover = undefined;
    }
  }

  step(from: NodeId, message: RaftMessage): void {
    const follower = this.followers.get(from);
    if (!follower) return;
    if (message.type === "appended") follower.acknowledged(message.index);
    else if (message.type === "mismatch") this.onMismatch(follower, message);
    else if (message.type === "alive") this.onAlive(follower, message);
    else return;
    follower.heard();
  }

  /** Entries leave before they are synced here: this node counts towards a majority only once they are. */
  flush(): void {
    this.advanceCommit();
    this.serveReads();
    // A full follower is left alone, unless nothing could commit without it. New writes are then refused.
    const sparesFull = this.hasRoom;
    for (const follower of this.followers.values()) {
      if (!(follower.full && sparesFull)) this.replicate(follower);
      if (Math.min(this.log.commitIndex, follower.matchIndex) > follower.toldCommitIndex) {
        this.sendHeartbeat(follower, null);
      }
    }
    if (this.handover?.to.matchIndex === this.log.lastIndex && !this.handover.told) {
      this.handover.told = true;
      this.host.send(this.handover.to.id, { type: "takeOver", term: this.term });
    }
  }

  private trackMembers(): void {
    const others = this.log.membership.members.filter((member) => member.id !== this.id);
    const known = new Map(this.followers);
    this.followers.clear();
    this.voters = [];
    for (const { id, voter } of others) {
      const follower = known.get(id) ?? new Progress(id, this.log.lastIndex + 1);
      this.followers.set(id, follower);
      if (voter) this.voters.push(follower);
    }
  }

  /** Whether the voters that pass a test make a majority together with this node. */
  private majority(passes: (voter: Progress) => boolean): boolean {
    let count = 1;
    for (const voter of this.voters) if (passes(voter)) count++;
    return 2 * count > this.voters.length + 1;
  }

  private advanceCommit(): void {
    const matches = [this.log.syncedIndex, ...this.voters.map((voter) => voter.matchIndex)];
    const index = matches.sort((a, b) => b - a)[matches.length >> 1] as number;
    // An earlier term's entry can be on a majority and still be replaced; it commits only beneath one of ours.
    if (index >= this.firstIndex) this.log.commit(index);
  }

  private serveReads(): void {
    if (this.newReads.length > 0 && this.log.commitIndex >= this.firstIndex) {
      this.rounds.push({ round: ++this.round, index: this.log.commitIndex, reads: this.newReads });
      this.newReads = [];
      for (const voter of this.voters) this.sendHeartbeat(voter, this.round);
    }
    for (let oldest = this.rounds[0]; oldest; oldest = this.rounds[0]) {
      const { round, index, reads } = oldest;
      if (!this.majority((voter) => voter.round >= round)) return;
      this.rounds.shift();
      for (const onIndex of reads) onIndex(index);
    }
  }

  private replicate(follower: Progress): void {
    const { log } = this;
    const { batchBytes, windowBytes } = this.host.limits;
    while (follower.nextIndex <= log.lastIndex && follower.hasRoom(windowBytes)) {
      const prevIndex = follower.nextIndex - 1;
      if (prevIndex < log.baseIndex) {
        follower.enter("probing", log.lastIndex + 1);
        return;
      }
      const batch = log.batch(follower.nextIndex, log.lastIndex, batchBytes);
      const lastIndex = prevIndex + batch.length;
      this.sendAppend(follower, batch);
      follower.sent(lastIndex, log.bytesAfter(prevIndex) - log.bytesAfter(lastIndex));
    }
  }

  private onMismatch(follower: Progress, { prevIndex, hintIndex, hintTerm }: Mismatch): void {
    const isCurrent = follower.mode === "streaming" || prevIndex === follower.nextIndex - 1;
    if (follower.mode === "restoring" || !isCurrent || prevIndex <= follower.matchIndex) return;
    const index = Math.max(follower.matchIndex, this.log.lastWithin(hintIndex, hintTerm));
    if (index >= this.log.baseIndex) {
      follower.enter("probing", index + 1);
      this.probe(follower);
    } else if (!(follower.full && this.hasRoom)) {
      follower.enter("restoring", index + 1);
      this.host.sendSnapshot(follower.id);
    }
  }

  private onAlive(follower: Progress, { round, full }: Alive): void {
    follower.round = Math.max(follower.round, round);
    follower.full = full;
    const isAwaited = follower.mode === "probing" || follower.matchIndex < follower.nextIndex - 1;
    if (follower.mode !== "restoring" && isAwaited && follower.stuckTicks >= STUCK_TICKS)
      this.probe(follower);
  }

  /** Asks where the follower stands, which costs far less than sending a large entry again. */
  private probe(follower: Progress): void {
    if (follower.nextIndex <= this.log.baseIndex) follower.enter("probing", this.log.lastIndex + 1);
    follower.stuckTicks = 0;
    this.sendAppend(follower, []);
  }

  private sendAppend(follower: Progress, batch: Uint8Array[]): void {
    const { commitIndex } = this.log;
    const prevIndex = follower.nextIndex - 1;
    if (batch.length > 0) follower.toldCommitIndex = Math.min(commitIndex, prevIndex + batch.length);
    this.host.send(follower.id, {
      type: "append",
      term: this.term,
      prevIndex,
      prevTerm: this.log.termAt(prevIndex) as number,
      entriesTerm: this.log.termAt(prevIndex + 1) ?? this.term,
      entries: bundle(batch),
      commitIndex,
    });
  }

  private sendHeartbeat(follower: Progress, round: number | null): void {
    const { commitIndex } = this.log;
    const { id, matchIndex } = follower;
    follower.toldCommitIndex = Math.min(commitIndex, matchIndex);
    this.host.send(id, { type: "heartbeat", term: this.term, commitIndex, matchIndex, round });
  }
}
