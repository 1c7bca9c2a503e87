import type { Log } from "../base/log.js";
import { memberOf } from "../members/changes.js";
import type { Membership } from "../model/member.js";
import type { ClusterView, RaftStatus, Role } from "../model/raft.js";
import type { Raft } from "../raft/raft.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { ProposerProtocol } from "../runtime/protocols/raft.js";
import type { Applier } from "./raft-applier.js";
import type { Directory } from "./raft-directory.js";
import type { Reads } from "./raft-reads.js";

/** How long a starting node waits for a leader before it serves what it knew to be committed. */
const READY_ANYWAY_TICKS = 100;

/** Tells the node's other threads, and its operator, where it stands. */
export class Reporter {
  diskFull = false;
  leaderlessTicks = 0;
  private readonly listeners: Mailbox<ProposerProtocol>[] = [];
  private readonly barrierFree = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  private catchingUp: "due" | "asking" | "done" = "due";
  private helplessTicks = 0;
  private leaderChanges = 0;
  private ledTerm = 0;
  private hadLeader = false;
  private view: ClusterView;
  private shown: { membership: Membership; moves: number };

  constructor(
    private readonly raft: Raft,
    private readonly directory: Directory,
    private readonly applier: Applier,
    private readonly reads: Reads,
    private readonly log: Log,
  ) {
    this.view = this.look();
    this.shown = { membership: directory.committed, moves: directory.moves };
  }

  get status(): RaftStatus {
    const { log, term, leader, announcedCommitIndex } = this.raft;
    const { appliedIndex, snapshot } = this.applier;
    const followers = [...(leader?.followers.values() ?? [])];
    return {
      ...this.look(),
      term,
      lastIndex: log.lastIndex,
      commitIndex: log.commitIndex,
      appliedIndex,
      snapshotIndex: snapshot?.index ?? 0,
      lag: Math.max(announcedCommitIndex, log.commitIndex) - appliedIndex,
      logBytes: log.bytesAfter(log.baseIndex),
      leaderChanges: this.leaderChanges,
      diskFull: this.diskFull,
      staleReads: this.reads.staleAllowed,
      followers: followers.map(({ id, matchIndex, reachable }) => ({ id, matchIndex, reachable })),
    };
  }

  attach(listener: Mailbox<ProposerProtocol>): SharedArrayBuffer {
    this.listeners.push(listener);
    listener.tell("viewChanged", this.view);
    return this.barrierFree.buffer;
  }

  tick(): void {
    const { leaderId, log } = this.raft;
    this.leaderlessTicks = leaderId === null ? this.leaderlessTicks + 1 : 0;
    if (this.catchingUp === "done") return;
    // A node with a full disk is sent no entries, and must serve discovery all the same.
    if (leaderId === null || this.diskFull) this.helplessTicks++;
    const hasOwnState = this.applier.isLevel && this.applier.appliedIndex >= log.commitIndex;
    const isMember = memberOf(this.directory.committed, this.raft.id) !== undefined;
    if (this.helplessTicks >= READY_ANYWAY_TICKS && hasOwnState && isMember) this.catchingUp = "done";
  }

  /** True once for each time that a leader is found. Also has a starting node check whether it has caught up. */
  noticeNewLeader(): boolean {
    const { leaderId, term } = this.raft;
    const isNew = leaderId !== null && (!this.hadLeader || term !== this.ledTerm);
    this.hadLeader = leaderId !== null;
    if (leaderId === null) return false;
    this.leaderlessTicks = 0;
    if (term !== this.ledTerm) this.leaderChanges++;
    this.ledTerm = term;
    if (this.catchingUp === "due") this.checkCaughtUp();
    return isNew;
  }

  /**
   * A lone member has applied every write before anyone is told of it. Even a learner could answer a
   * write first, so this must be called before the entry that admits one leaves the node.
   */
  updateBarrierFree(): void {
    const { leader, log } = this.raft;
    const isAlone = leader !== undefined && leader.followers.size === 0;
    const isFree = isAlone && this.applier.appliedIndex >= Math.max(leader.firstIndex, log.membershipIndex);
    Atomics.store(this.barrierFree, 0, isFree ? 1 : 0);
  }

  publish(): void {
    const { view, shown, role, ready } = this;
    const { committed: membership, moves } = this.directory;
    const { leaderId, term } = this.raft;
    const isSameStanding = role === view.role && leaderId === view.leaderId && ready === view.ready;
    if (isSameStanding && membership === shown.membership && moves === shown.moves) return;
    this.view = this.look();
    this.shown = { membership, moves };
    for (const listener of this.listeners) listener.tell("viewChanged", this.view);
    if (leaderId !== view.leaderId) {
      if (leaderId === null) this.log.warn({ term }, "lost the leader");
      else this.log.info({ term, leader: this.directory.addressOf(leaderId), role }, "found a leader");
    }
    if (membership !== shown.membership) {
      const members = membership.members.map(
        ({ id, address, voter }) => `${id}@${address}${voter ? "" : " (learner)"}`,
      );
      this.log.info({ members: members.join(", ") }, "the membership changed");
    }
  }

  private get ready(): boolean {
    return this.catchingUp === "done" && !this.directory.isRemoved;
  }

  private get role(): Role {
    const { raft, directory } = this;
    if (directory.isRemoved) return "removed";
    if (directory.clusterId === null) return "joining";
    if (raft.leader) return "leader";
    if (raft.isCampaigning) return "candidate";
    return raft.isVoter ? "follower" : "learner";
  }

  private look(): ClusterView {
    const { clusterId, members, committed } = this.directory;
    const { id: nodeId, leaderId } = this.raft;
    const { role, ready } = this;
    return { nodeId, clusterId, role, leaderId, members, featureLevel: committed.featureLevel, ready };
  }

  private checkCaughtUp(): void {
    this.catchingUp = "asking";
    this.reads.add({
      ok: (): void => {
        this.catchingUp = "done";
      },
      fail: (): void => {
        if (this.catchingUp === "asking") this.catchingUp = "due";
      },
    });
  }
}
