import assert from "node:assert";
import { DEFAULT_LIMITS } from "#src/raft/limits.js";
import { Chance } from "./chance.js";
import { Invariants } from "./invariants.js";
import { Network } from "./network.js";
import { SimNode } from "./node.js";
import { Scheduler, Thread } from "./scheduler.js";

const NAMES = "abcdefghi";
const POLL_MS = 25;

/** Nodes on a simulated network, clock and disk. Stories drive it by hand, and `runSeed` at random. */
export class SimCluster {
  nodes = [];
  scheduler = new Scheduler();
  /** The clock of the world outside the nodes. */
  clock = new Thread(this.scheduler);
  network = new Network(this);
  invariants = new Invariants(this);
  /** Called with each node that has just won an election. */
  onElected;

  /** `Workload` is described in workloads/index.js. */
  constructor({ seed = 1, Workload, limits, chunkBytes, clockDrift = 0, onTrace }) {
    Object.assign(this, { chunkBytes, clockDrift, onTrace });
    this.chance = new Chance(seed);
    this.limits = { ...DEFAULT_LIMITS, ...limits };
    this.workload = new Workload(this);
  }

  get nowMs() {
    return this.scheduler.nowMs;
  }

  get running() {
    return this.nodes.filter((node) => node.isUp);
  }

  /** The running leader with the highest term. */
  get leader() {
    const leaders = this.running.filter((node) => node.actor.raft.leader);
    return leaders.sort((a, b) => b.actor.raft.term - a.actor.raft.term)[0];
  }

  get followers() {
    const { leader } = this;
    return this.running.filter((node) => node !== leader);
  }

  /** Adds nodes, not yet started, that list every node so far and each other. */
  add(count) {
    const added = [...NAMES.slice(this.nodes.length, this.nodes.length + count)].map(
      (name) => new SimNode(this, name),
    );
    this.nodes.push(...added);
    for (const node of added) node.seeds = { addresses: this.nodes.map(({ address }) => address) };
    return added;
  }

  run(durationMs) {
    this.scheduler.runUntil(this.nowMs + durationMs);
  }

  /** Runs until a condition holds, and returns how long that took. */
  until(condition, limitMs = 30_000) {
    const startMs = this.nowMs;
    while (!condition()) {
      if (this.nowMs - startMs > limitMs)
        assert.fail(`still false after ${limitMs} ms: ${condition}\n${this.describe()}`);
      this.run(POLL_MS);
    }
    return this.nowMs - startMs;
  }

  /** Runs until a call from `SimNode.command` or from a workload has its outcome. */
  outcomeOf(call) {
    this.until(() => call.outcome);
    return call.outcome;
  }

  /** Runs until every running node that was not removed votes, is ready and has applied the leader's whole log. */
  settle() {
    return this.until(() => this.#isSettled(), 60_000);
  }

  describe() {
    const line = ({ name, address, isUp, status }) =>
      `${name} at ${address}: ${isUp ? JSON.stringify(status) : "down"}`;
    return this.nodes.map((node) => (node.actor ? line(node) : `${node.name}: never started`)).join("\n");
  }

  trace(who, what, fields) {
    this.onTrace?.(
      `${this.nowMs.toFixed(1).padStart(9)} ${who}: ${what} ${fields ? JSON.stringify(fields) : ""}`,
    );
  }

  #isSettled() {
    const { leader } = this;
    if (!leader) return false;
    const { lastIndex, membership } = leader.actor.raft.log;
    if (leader.replica.appliedIndex !== lastIndex) return false;
    return this.running.every(({ id, address, actor, replica, threads }) => {
      if (membership.removed.includes(id)) return true;
      const member = membership.members.find((other) => other.id === id);
      const isReady = threads.acceptor.consensus.view?.ready && actor.raft.leaderId === leader.id;
      return member?.voter && member.address === address && isReady && replica.appliedIndex === lastIndex;
    });
  }
}
