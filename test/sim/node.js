import { RaftActor } from "#src/actors/raft.js";
import { ReplicaActor } from "#src/actors/replica.js";
import { FEATURE_LEVEL } from "#src/model/member.js";
import { ConsensusClient } from "#src/runtime/consensus-client.js";
import { PostOffice } from "#src/runtime/post-office.js";
import { RAFT } from "#src/runtime/protocols/raft.js";
import { DiskFault, MemoryDisk } from "../support/memory-disk.js";
import { openMemoryStorage } from "../support/memory-storage.js";
import { Thread } from "./scheduler.js";

const THREAD_NAMES = ["raft", "state", "acceptor"];

/** An address names its thread after an `@`. The others are on the state thread, except Raft. */
const threadOf = (address) => (address === RAFT ? "raft" : (address.split("@")[1] ?? "state"));

/** One machine of the simulated cluster, running the production actors and storage code. */
export class SimNode {
  /** While the node is up: `{ clock, office, consensus }` for each thread, the Raft thread having no `consensus`. */
  threads;
  featureLevel = FEATURE_LEVEL;
  diskFull = false;
  /** The longest that a sync takes. */
  syncMs = 2;
  warnings = [];
  /** A second name by which it can be reached. */
  alias;
  #cluster;

  constructor(cluster, name, seeds) {
    this.#cluster = cluster;
    this.name = name;
    this.address = `${name}:8848`;
    this.seeds = seeds;
    this.#replaceDisk();
  }

  get isUp() {
    return this.threads !== undefined;
  }

  get id() {
    return this.actor.raft.id;
  }

  get status() {
    return this.actor.reporter.status;
  }

  start() {
    const { chance, scheduler, network, workload, invariants, limits, chunkBytes, clockDrift } =
      this.#cluster;
    const rate = chance.between(1 - clockDrift, 1 + clockDrift);
    const diskThread = this.#newThread(rate);
    this.disk.later = (task) => diskThread.after(chance.spread(0.1, this.syncMs), task);
    const threads = {};
    for (const name of THREAD_NAMES) {
      const clock = this.#newThread(rate, name === "raft" ? () => invariants.afterStep(this) : undefined);
      threads[name] = { clock, office: new PostOffice(clock, name, threadOf) };
    }
    for (const from of THREAD_NAMES) {
      for (const to of THREAD_NAMES.filter((name) => name !== from)) {
        const { clock, office } = threads[to];
        threads[from].office.connect(to, (batch) =>
          scheduler.at(scheduler.nowMs + 0.05, clock, () => office.receive(from, batch)),
        );
      }
    }
    for (const name of ["state", "acceptor"]) {
      const thread = threads[name];
      thread.consensus = new ConsensusClient(thread.office, name, thread.clock, chance.random);
    }
    const { recovered, store, snapshots } = openMemoryStorage(this.disk, threads.state.clock);
    const { address, seeds, featureLevel } = this;
    this.threads = threads;
    this.diskThread = diskThread;
    this.machines = workload.start(this);
    this.replica = new ReplicaActor({
      ...threads.state,
      machines: this.machines,
      snapshots,
      dataDir: this.name,
      chunkBytes,
    });
    this.actor = new RaftActor({
      ...threads.raft,
      random: chance.random,
      log: this.#log(),
      store: invariants.watchWrites(this, store),
      peers: {
        send: (to, envelope, urgent) => {
          invariants.beforeSending(this, envelope.body);
          network.send(this, to, envelope, "raft", (node, message) => node.actor.receive(message), urgent);
        },
      },
      recovered,
      address,
      seeds,
      limits,
      featureLevel,
    });
    this.actor.setDiskFull(this.diskFull);
    invariants.afterStart(this);
  }

  /** As SIGKILL: peers see the links close, and what was written stays in the page cache. */
  kill() {
    if (!this.isUp) return;
    this.#halt();
    this.disk.kill();
    this.#cluster.network.closeLinks(this);
  }

  /** Peers see only silence, and unsynced bytes are lost. */
  cutPower() {
    this.#halt();
    this.disk.crash();
  }

  wipe() {
    this.kill();
    this.#replaceDisk();
  }

  /** As SIGSTOP. */
  freeze(durationMs) {
    for (const { clock } of Object.values(this.threads)) clock.stall(durationMs);
    this.diskThread.stall(durationMs);
  }

  setDiskFull(full) {
    this.diskFull = full;
    if (this.isUp) this.actor.setDiskFull(full);
  }

  setSeeds(seeds) {
    this.seeds = seeds;
    if (this.isUp) this.command("setSeeds", seeds);
  }

  /** Sends the Raft actor an operator's message. The object returned gets an `outcome` in time. */
  command(kind, message, address = RAFT) {
    const call = {};
    this.threads.acceptor.office.mailbox(address).request(kind, message, (outcome) => {
      call.outcome = outcome;
    });
    return call;
  }

  #replaceDisk() {
    this.disk = new MemoryDisk(this.#cluster.chance.random);
    /** For whatever else a workload keeps on this node's disk. */
    this.files = {};
  }

  #halt() {
    if (!this.isUp) return;
    this.#cluster.trace(this.name, "stopped");
    for (const { clock } of Object.values(this.threads)) clock.alive = false;
    this.diskThread.alive = false;
    this.threads = undefined;
  }

  #newThread(rate, afterStep) {
    const thread = new Thread(this.#cluster.scheduler, rate);
    thread.execute = (task) => {
      try {
        task();
      } catch (error) {
        if (!(error instanceof DiskFault)) throw error;
        if (this.#cluster.chance.odds(0.5)) this.kill();
        else this.cutPower();
      }
      if (thread.alive) afterStep?.();
    };
    return thread;
  }

  #log() {
    const info = (fields, message) => this.#cluster.trace(this.name, message, fields);
    const warn = (fields, message) => {
      this.warnings.push(message);
      info(fields, message);
    };
    return { debug: info, info, warn, error: warn };
  }
}
