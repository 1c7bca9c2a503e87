import assert from "node:assert";
import { ServerError } from "../base/errors.js";
import type { Founding, NodeId } from "../model/member.js";
import type { HardState, SnapshotMeta } from "../model/raft.js";
import { unbundle } from "../model/raft-entry.js";
import type { LogStore, Recovered } from "../model/raft-ports.js";
import { Durability } from "./durability.js";
import { Leader, type LeaderHost } from "./leader.js";
import { ELECTION_SPREAD_TICKS, ELECTION_TICKS } from "./limits.js";
import { RaftLog } from "./log.js";
import type { Append, Candidacy, Heartbeat, RaftMessage } from "./messages.js";

/** A follower backs no rival for this long after hearing its leader. Shorter than any election timeout. */
const LOYALTY_TICKS = ELECTION_TICKS - 2;
const HURRIED_TICKS = 2;
const HURRIED_CAMPAIGNS = 4;

export interface RaftHost extends LeaderHost, Pick<LogStore, "write"> {
  random(): number;
  /** Whether this node would rather be sent no more entries. */
  isFull(): boolean;
}

type Standing =
  | { role: "follower"; leaderId: NodeId | null }
  | { role: "preCandidate" | "candidate"; votes: Set<NodeId> }
  | { role: "leader"; leader: Leader };

/**
 * Elections and the follower's side of replication, after Ongaro's dissertation. Feed it messages and
 * ticks, then call `flush` once for all of them; also after each write that the host reports synced.
 */
export class Raft {
  readonly id: NodeId;
  readonly log: RaftLog;
  readonly disk: Durability;
  /** The highest commit index that a leader has announced, which this log may not have reached. */
  announcedCommitIndex = 0;
  private standing: Standing = { role: "follower", leaderId: null };
  private quietTicks = 0;
  private timeoutTicks = 0;
  private hurriedCampaigns = 0;

  constructor(
    recovered: Recovered,
    idIfNew: NodeId,
    private readonly host: RaftHost,
  ) {
    const empty: HardState = { nodeId: idIfNew, founding: null, term: 0, votedFor: null, commitIndex: 0 };
    this.log = new RaftLog(recovered);
    this.disk = new Durability(recovered.state ?? empty, !recovered.state, this.log, host);
    this.id = this.disk.state.nodeId;
    assert(this.term >= this.log.lastTerm, "the log is from a later term than the node remembers");
    this.resetTimer();
    if (this.isMajority(new Set([this.id]))) this.hurry();
  }

  get term(): number {
    return this.disk.state.term;
  }

  get leader(): Leader | undefined {
    return this.standing.role === "leader" ? this.standing.leader : undefined;
  }

  get leaderId(): NodeId | null {
    if (this.standing.role === "follower") return this.standing.leaderId;
    return this.standing.role === "leader" ? this.id : null;
  }

  get isCampaigning(): boolean {
    return "votes" in this.standing;
  }

  get isVoter(): boolean {
    return this.log.membership.members.some((member) => member.voter && member.id === this.id);
  }

  enterCluster(founding: Founding): void {
    assert(!this.disk.state.founding, "a node enters one cluster, ever");
    this.disk.update({ founding });
    this.log.found(founding.membership);
  }

  /** There is reason to think that nobody leads. Voters take turns by id, so that they do not split the vote. */
  hurry(): void {
    if (this.standing.role !== "follower") return;
    const { leaderId } = this.standing;
    const rank = this.voterIds.filter((id) => id !== leaderId && id < this.id).length;
    this.standing = { role: "follower", leaderId: null };
    this.hurriedCampaigns = HURRIED_CAMPAIGNS;
    this.quietTicks = 0;
    this.timeoutTicks = rank + 1;
    if (rank === 0) this.canvass();
  }

  tick(): void {
    this.disk.tick();
    const { leader } = this;
    if (leader) {
      leader.tick();
      if (!leader.hasMajority) this.follow(null);
    } else if (++this.quietTicks >= this.timeoutTicks) {
      this.canvass();
    }
  }

  step(from: NodeId, message: RaftMessage): void {
    const { type, term } = message;
    if (term < this.term) {
      const isRequest = type === "heartbeat" || type === "preVote" || type === "vote";
      if (isRequest) this.host.send(from, { type: "outdated", term: this.term });
      return;
    }
    if (term > this.term && type !== "preVote") {
      this.disk.update({ term, votedFor: null });
      // The timer runs on, or a candidate that cannot win would keep holding back one that can.
      if (this.leader) this.resetTimer();
      this.standing = { role: "follower", leaderId: null };
    }
    if (type === "append") this.onAppend(from, message);
    else if (type === "heartbeat") this.onHeartbeat(from, message);
    else if (type === "preVote") this.onPreVote(from, message);
    else if (type === "vote") this.onVote(from, message);
    else if (type === "preVoted") this.count("preCandidate", from);
    else if (type === "voted") this.count("candidate", from);
    else if (type === "takeOver") this.campaign();
    else this.leader?.step(from, message);
  }

  /** Takes in a snapshot that has been stored. The term of the leader that sent it must be synced first. */
  install(snapshot: SnapshotMeta): void {
    if (snapshot.index <= this.log.commitIndex || this.log.termAt(snapshot.index) === snapshot.term) {
      // Later entries stay, as they may have been acknowledged while the snapshot was on its way.
      this.log.commit(snapshot.index);
      return;
    }
    this.log.restart(snapshot);
    if (this.standing.role !== "follower") this.follow(null);
  }

  flush(): void {
    this.disk.flush();
    this.leader?.flush();
  }

  private get voterIds(): NodeId[] {
    return this.log.membership.members.filter((member) => member.voter).map((member) => member.id);
  }

  private isMajority(ids: Set<NodeId>): boolean {
    const { voterIds } = this;
    return 2 * voterIds.filter((id) => ids.has(id)).length > voterIds.length;
  }

  private resetTimer(): void {
    this.quietTicks = 0;
    this.timeoutTicks =
      this.hurriedCampaigns > 0
        ? HURRIED_TICKS
        : ELECTION_TICKS + Math.floor(this.host.random() * ELECTION_SPREAD_TICKS);
  }

  private follow(leaderId: NodeId | null): void {
    assert(leaderId === null || !this.leader, "two leaders in one term");
    this.quietTicks = 0;
    if (leaderId !== null && leaderId === this.leaderId) return;
    this.standing = { role: "follower", leaderId };
    this.hurriedCampaigns = 0;
    this.resetTimer();
  }

  /** Asks whether it could win, before it raises the term and so unseats a leader that others still hear. */
  private canvass(): void {
    if (!this.isVoter) {
      this.follow(null);
      return;
    }
    if (this.hurriedCampaigns > 0) this.hurriedCampaigns--;
    this.resetTimer();
    this.standing = { role: "preCandidate", votes: new Set() };
    this.askVoters("preVote");
  }

  private campaign(): void {
    if (!this.isVoter) return;
    this.follow(null);
    const standing: Standing = { role: "candidate", votes: new Set() };
    this.standing = standing;
    this.disk.update({ term: this.term + 1, votedFor: this.id });
    // After a crash, votes given for a longer log than survived could otherwise count in the same term.
    this.disk.whenSynced(() => {
      if (this.standing !== standing) return;
      this.quietTicks = 0;
      this.askVoters("vote");
    });
  }

  private askVoters(type: Candidacy["type"]): void {
    const { lastIndex, lastTerm } = this.log;
    for (const id of this.voterIds) {
      if (id !== this.id) this.host.send(id, { type, term: this.term, lastIndex, lastTerm });
    }
    this.count(type === "vote" ? "candidate" : "preCandidate", this.id);
  }

  private count(role: "preCandidate" | "candidate", voter: NodeId): void {
    if (this.standing.role !== role || !this.isMajority(this.standing.votes.add(voter))) return;
    if (role === "preCandidate") this.campaign();
    else this.standing = { role: "leader", leader: new Leader(this.id, this.term, this.log, this.host) };
  }

  /** Positive if the candidate's log is ahead of this one. */
  private lead({ lastIndex, lastTerm }: Candidacy): number {
    return lastTerm - this.log.lastTerm || lastIndex - this.log.lastIndex;
  }

  /** Any two rivals agree on which of them should win. */
  private yieldsTo(rival: NodeId, candidacy: Candidacy): boolean {
    const lead = this.lead(candidacy);
    return lead === 0 ? rival < this.id : lead > 0;
  }

  private onPreVote(from: NodeId, candidacy: Candidacy): void {
    if (this.leader || (this.leaderId !== null && this.quietTicks < LOYALTY_TICKS)) return;
    if (this.lead(candidacy) < 0) {
      // The asker has missed the leader too, and this node has the better chance.
      if (this.standing.role === "follower") this.canvass();
      return;
    }
    // Of two that canvass at once, one gives way, or each would go on to vote for itself.
    if (this.standing.role === "preCandidate" && this.yieldsTo(from, candidacy)) {
      this.standing = { role: "follower", leaderId: null };
    }
    this.host.send(from, { type: "preVoted", term: candidacy.term });
  }

  /** A learner votes too when asked: it may have been promoted by an entry that it has yet to receive. */
  private onVote(from: NodeId, candidacy: Candidacy): void {
    if (this.standing.role === "candidate" && !this.yieldsTo(from, candidacy)) {
      // The vote may be split. Only the better rival tries again early, so it is not split twice.
      this.timeoutTicks = Math.min(this.timeoutTicks, this.quietTicks + HURRIED_TICKS);
    }
    if ((this.disk.state.votedFor ?? from) !== from || this.lead(candidacy) < 0) return;
    this.disk.update({ votedFor: from });
    if (this.leaderId === null) this.follow(null);
    this.sendWhenSynced(from, { type: "voted", term: this.term });
  }

  private onHeartbeat(from: NodeId, { term, commitIndex, matchIndex, round }: Heartbeat): void {
    if (matchIndex > this.log.lastIndex) {
      throw new ServerError(
        "cannot-start",
        "this node has lost entries that it acknowledged, as when its data directory is put back from a copy; " +
          "empty the directory to rejoin the cluster as a new member",
      );
    }
    this.follow(from);
    this.learnCommit(commitIndex, matchIndex);
    if (round !== null) this.host.send(from, { type: "alive", term, round, full: this.host.isFull() });
  }

  private onAppend(from: NodeId, append: Append): void {
    const { log } = this;
    const { term, prevIndex, prevTerm, entriesTerm } = append;
    this.follow(from);
    if (prevIndex < log.baseIndex) {
      this.sendWhenSynced(from, { type: "appended", term, index: log.commitIndex });
      return;
    }
    if (log.termAt(prevIndex) !== prevTerm) {
      assert(prevIndex > log.commitIndex, "a leader disagrees with a committed entry");
      const hintIndex = log.lastWithin(prevIndex - 1, prevTerm);
      const hintTerm = log.termAt(hintIndex) as number;
      this.host.send(from, { type: "mismatch", term, prevIndex, hintIndex, hintTerm });
      return;
    }
    let index = prevIndex;
    for (const data of unbundle(append.entries)) {
      // A late message may repeat what is here already, and must not cut off what came after.
      if (log.termAt(++index) === entriesTerm) continue;
      if (index <= log.lastIndex) log.truncateAfter(index - 1);
      log.append(entriesTerm, data);
    }
    this.learnCommit(append.commitIndex, index);
    this.sendWhenSynced(from, { type: "appended", term, index });
  }

  private learnCommit(commitIndex: number, matchIndex: number): void {
    this.announcedCommitIndex = Math.max(this.announcedCommitIndex, commitIndex);
    this.log.commit(Math.min(commitIndex, matchIndex));
  }

  private sendWhenSynced(to: NodeId, message: RaftMessage): void {
    this.disk.whenSynced(() => {
      if (message.term === this.term) this.host.send(to, message);
    });
  }
}
