import assert from "node:assert";

/** What a node has been told is synced. It outlives the node, as the promises made on it do. */
class SyncedLog {
  constructor({ log, disk }) {
    this.state = disk.state;
    this.membership = log.membership;
    this.baseIndex = log.baseIndex;
    this.terms = [];
    for (let index = log.baseIndex; index <= log.lastIndex; index++) this.terms.push(log.termAt(index));
  }

  get lastIndex() {
    return this.baseIndex + this.terms.length - 1;
  }

  holds(index, term) {
    return index < this.baseIndex || this.terms[index - this.baseIndex] === term;
  }

  wouldVoteFor(other) {
    return (other.terms.at(-1) - this.terms.at(-1) || other.lastIndex - this.lastIndex) >= 0;
  }

  add({ state, restartAfter, entries }, termOfRestart, membership) {
    this.membership = membership;
    this.state = state ?? this.state;
    if (restartAfter !== undefined) {
      this.baseIndex = restartAfter;
      this.terms = [termOfRestart];
    }
    for (const { index, term } of entries) {
      this.terms.length = index - this.baseIndex;
      this.terms.push(term);
    }
  }
}

/** Raft's safety properties, checked from outside after every step of every node. */
export class Invariants {
  /** By cluster id: the leader of each term, and each committed entry. */
  histories = new Map();
  #synced = new Map();
  #checked = new Map();
  #cluster;

  constructor(cluster) {
    this.#cluster = cluster;
  }

  afterStart(node) {
    const { raft } = node.actor;
    const before = this.#synced.get(raft.id)?.state;
    const { term, votedFor } = raft.disk.state;
    if (before) {
      const keptVote = before.votedFor === null || before.votedFor === votedFor;
      assert(
        term > before.term || (term === before.term && keptVote),
        `${node.name} forgot its term or vote`,
      );
    }
    this.#synced.set(raft.id, new SyncedLog(raft));
    this.#checked.set(node, { commitIndex: 0, leader: undefined });
  }

  watchWrites(node, store) {
    return {
      ...store,
      write: (write, done) => {
        const { raft } = node.actor;
        const termOfRestart = raft.log.termAt(write.restartAfter ?? 0);
        const { membership } = raft.log;
        store.write(write, () =>
          node.threads.raft.clock.defer(() => {
            this.#synced.get(raft.id).add(write, termOfRestart, membership);
            done();
          }),
        );
      },
    };
  }

  beforeSending(node, message) {
    const { type, term, index } = message;
    if (type !== "voted" && type !== "appended") return;
    const synced = this.#synced.get(node.id);
    const isBacked = type === "voted" ? synced.state.votedFor !== null : synced.lastIndex >= index;
    assert(synced.state.term >= term && isBacked, `${node.name} sent "${type}" before its disk had it`);
  }

  afterStep(node) {
    const { raft } = node.actor;
    const checked = this.#checked.get(node);
    const { commitIndex } = raft.log;
    if (raft.leader === checked.leader && commitIndex === checked.commitIndex) return;
    const history = this.#historyOf(raft);
    assert(commitIndex >= checked.commitIndex, `the commit index of ${node.name} went back`);
    const isNewLeader = raft.leader && raft.leader !== checked.leader;
    if (isNewLeader) this.#checkLeader(node, history);
    if (raft.leader && commitIndex > history.entries.length) this.#checkCommit(node, history);
    this.#checkEntries(node, history, checked.commitIndex);
    checked.commitIndex = commitIndex;
    checked.leader = raft.leader;
    if (isNewLeader) this.#cluster.onElected?.(node);
  }

  #historyOf(raft) {
    const { clusterId, membership } = raft.disk.state.founding;
    if (!this.histories.has(clusterId))
      this.histories.set(clusterId, { leaders: new Map(), entries: [], membership });
    return this.histories.get(clusterId);
  }

  #checkLeader({ name, actor: { raft } }, { leaders, entries }) {
    assert(!leaders.has(raft.term), `${name} and ${leaders.get(raft.term)} both led term ${raft.term}`);
    leaders.set(raft.term, name);
    const index = entries.findLastIndex((entry) => entry.committedInTerm < raft.term) + 1;
    const hasAll = index <= raft.log.baseIndex || raft.log.termAt(index) === entries[index - 1].term;
    assert(hasAll, `${name} leads term ${raft.term} without committed entry ${index}`);
  }

  /** An entry is safe once a majority has synced it and no voter that lacks it could be elected. */
  #checkCommit({ name, actor: { raft } }, history) {
    const { commitIndex, membership } = raft.log;
    const term = raft.log.termAt(commitIndex);
    const holds = (log) => log.holds(commitIndex, term);
    assert(
      this.#isMajority(membership, holds),
      `${name} committed entry ${commitIndex} before a majority had synced it`,
    );
    for (const [id, rival] of this.#synced) {
      if (holds(rival) || rival.state.founding?.clusterId !== raft.disk.state.founding.clusterId) continue;
      const isVoter = rival.membership.members.some((member) => member.voter && member.id === id);
      const couldWin = isVoter && this.#isMajority(rival.membership, (log) => log.wouldVoteFor(rival));
      assert(
        !couldWin,
        `${name} committed entry ${commitIndex} while a voter without it could still be elected`,
      );
    }
    history.membership = raft.log.membershipAt(commitIndex);
  }

  #isMajority({ members }, passes) {
    const logs = members.filter(({ voter }) => voter).map(({ id }) => this.#synced.get(id));
    return 2 * logs.filter(passes).length > logs.length;
  }

  #checkEntries({ name, actor: { raft } }, { entries }, fromIndex) {
    const { log } = raft;
    for (let index = Math.max(fromIndex, log.baseIndex) + 1; index <= log.commitIndex; index++) {
      const term = log.termAt(index);
      const [data] = log.batch(index, index, 0);
      entries[index - 1] ??= { term, data, committedInTerm: raft.term };
      const first = entries[index - 1];
      const isSame = first.term === term && Buffer.compare(first.data, data) === 0;
      assert(isSame, `${name} committed another entry at ${index} than the rest`);
    }
  }
}
