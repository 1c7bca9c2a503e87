import { type Clock, every, type Timer } from "../base/clock.js";
import { type Failure, ServerError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { randomId } from "../members/ids.js";
import { FEATURE_LEVEL, type NodeId, type Seeds } from "../model/member.js";
import type { LogStore, PeerLinks, RaftInputs, Recovered } from "../model/raft-ports.js";
import { DEFAULT_LIMITS, type RaftLimits, TICK_MS } from "../raft/limits.js";
import { Raft } from "../raft/raft.js";
import type { Handlers, Mailbox } from "../runtime/mailbox.js";
import type { PostOffice } from "../runtime/post-office.js";
import { RAFT, type RaftProtocol } from "../runtime/protocols/raft.js";
import { REPLICA, type ReplicaProtocol } from "../runtime/protocols/replica.js";
import { Applier } from "./raft-applier.js";
import { Directory } from "./raft-directory.js";
import { BACKED_UP, BEHIND, DISK_FULL, NO_ROOM } from "./raft-failures.js";
import type { Envelope, PeerMessage } from "./raft-messages.js";
import { Proposals } from "./raft-proposals.js";
import { Reads } from "./raft-reads.js";
import { Reporter } from "./raft-reporter.js";
import { SnapshotReceiver } from "./raft-snapshot-receiver.js";
import { SnapshotSender } from "./raft-snapshot-sender.js";
import { Steward } from "./raft-steward.js";

export interface RaftOptions {
  office: PostOffice;
  clock: Clock;
  /** From 0 up to 1. Ids come from it, so two nodes must never share a seed. */
  random(): number;
  log: Log;
  store: LogStore;
  peers: PeerLinks;
  recovered: Recovered;
  /** As this node advertises it. */
  address: string;
  seeds: Seeds;
  limits?: RaftLimits;
  featureLevel?: number;
}

/** Joins the Raft core to the disk, the peers and the other threads. All of a turn's input shares one flush. */
export class RaftActor implements RaftInputs {
  readonly raft: Raft;
  readonly reporter: Reporter;
  private readonly clock: Clock;
  private readonly limits: RaftLimits;
  private readonly directory: Directory;
  private readonly proposals: Proposals;
  private readonly reads: Reads;
  private readonly applier: Applier;
  private readonly sender: SnapshotSender;
  private readonly receiver: SnapshotReceiver;
  private readonly steward: Steward;
  private readonly timer: Timer;
  private activity: "resting" | "awake" | "stopped" = "resting";

  constructor(options: RaftOptions) {
    const { office, clock, random, log, store, peers, recovered, address, seeds } = options;
    const { limits = DEFAULT_LIMITS, featureLevel = FEATURE_LEVEL } = options;
    if (!recovered.state && recovered.snapshot) {
      throw new ServerError(
        "cannot-start",
        "the data directory has a snapshot but no log; empty it to rejoin the cluster as a new member",
      );
    }
    this.clock = clock;
    this.limits = limits;
    const raft = new Raft(recovered, randomId(random), {
      limits,
      random,
      send: (to, message) => this.directory.send(to, message),
      sendSnapshot: (to) => this.sender.start(to),
      isFull: () => this.isDiskUnfit || this.applier.needsRest,
      write: (write, synced) => store.write(write, this.waking(synced)),
    });
    const replica = this.wakingOnReplies(office.mailbox(REPLICA));
    const firstId = Math.floor(random() * 2 ** 48);
    const self = { id: raft.id, address, featureLevel };
    this.raft = raft;
    this.directory = new Directory(raft, self, seeds, { peers, log, random }, (...answer) =>
      this.steward.onAnswer(...answer),
    );
    const { send } = this.directory;
    this.proposals = new Proposals(raft, send, () => this.refusal());
    this.reads = new Reads(raft, send, firstId);
    this.applier = new Applier(raft, replica, store, this.proposals, limits, recovered.snapshot);
    this.sender = new SnapshotSender(raft, replica, this.applier, send);
    this.receiver = new SnapshotReceiver(raft, replica, this.applier, send);
    this.steward = new Steward(raft, this.directory, firstId);
    this.reporter = new Reporter(raft, this.directory, this.applier, this.reads, log);
    this.timer = every(clock, TICK_MS, this.tick);
    // Loading shows whether a store has outlived its log, in which case no cluster must be entered.
    this.applier.load(() => this.directory.start());
    office.host(RAFT, this.handlers(office));
    this.wake();
  }

  stop(): void {
    this.activity = "stopped";
    this.timer.cancel();
  }

  receive(message: unknown): void {
    if (this.activity === "stopped") return;
    const envelope = message as Envelope;
    if (this.directory.accept(envelope)) this.dispatch(envelope.from, envelope.body);
    this.wake();
  }

  linkClosed(address: string): void {
    if (this.activity === "stopped" || address !== this.directory.addressOf(this.raft.leaderId)) return;
    this.raft.hurry();
    this.wake();
  }

  setDiskFull(full: boolean): void {
    this.reporter.diskFull = full;
    if (full) this.receiver.abort();
  }

  get savedSnapshotBytes(): number | undefined {
    return this.applier.snapshotBytes;
  }

  private get isDiskUnfit(): boolean {
    return this.reporter.diskFull || this.raft.disk.stalled;
  }

  /** A follower refuses too when it could not apply a write soon, as it would never learn the result. */
  private refusal(): Failure | undefined {
    const { log, leader } = this.raft;
    if (this.isDiskUnfit) return DISK_FULL;
    if (this.applier.isBackedUp) return BACKED_UP;
    if (!leader) return this.applier.snapshotFile === "receiving" ? BEHIND : undefined;
    if (!leader.hasRoom) return NO_ROOM;
    const uncommittedBytes = log.bytesAfter(Math.min(log.commitIndex, log.syncedIndex));
    return uncommittedBytes > this.limits.uncommittedBytes ? BACKED_UP : undefined;
  }

  private handlers(office: PostOffice): Handlers<RaftProtocol> {
    const { proposals, reads, steward, reporter, applier } = this;
    return {
      attach: ({ proposerId, replyTo }, reply): void => {
        const mailbox = office.mailbox(replyTo);
        proposals.proposers.set(proposerId, { replyTo, mailbox, batches: new Map() });
        reply.ok(reporter.attach(mailbox));
      },
      propose: this.waking((commands) => proposals.add(commands)),
      readBarrier: this.waking((_, reply) => reads.add(reply)),
      status: (_, reply): void => reply.ok(reporter.status),
      transferLeadership: this.waking(({ to }, reply) => steward.transferLeadership(to ?? null, reply)),
      addMember: this.waking(({ address }, reply) => steward.addMember(address, reply)),
      removeMember: this.waking(({ id }, reply) => steward.removeMember(id, reply)),
      raiseFeatureLevel: this.waking((level, reply) => steward.raiseFeatureLevel(level, reply)),
      setStaleReads: ({ allowed }, reply): void => {
        reads.staleAllowed = allowed;
        reply.ok(null);
      },
      setSeeds: (seeds): void => {
        this.directory.founders.seeds = seeds;
      },
      openSnapshot: (_, reply): void => {
        if (!applier.isLevel) throw new ServerError("unavailable", "this node is still loading its state");
        applier.openStream((stream, meta) => reply.ok({ stream, meta }));
      },
    };
  }

  private dispatch(from: NodeId, message: PeerMessage): void {
    switch (message.type) {
      case "greeting":
      case "welcome":
        break;
      case "append":
        this.raft.step(from, { ...message, entries: detach(message.entries) });
        break;
      case "forward":
        this.proposals.onForward(from, { ...message, commands: detach(message.commands) });
        break;
      case "declined":
        this.proposals.onDeclined(message);
        break;
      case "read":
        this.reads.onRead(from, message.id);
        break;
      case "readAt":
        this.reads.onReadAt(message.id, message.index);
        break;
      case "chunk":
        this.receiver.onChunk(from, { ...message, bytes: message.bytes && detach(message.bytes) });
        break;
      case "chunkTaken":
        this.sender.onTaken(from, message);
        break;
      case "order":
        this.steward.onOrder(from, message.id, message.order);
        break;
      case "orderRefused":
        this.steward.settle(message.id, message.failure);
        break;
      default:
        this.raft.step(from, message);
    }
  }

  private readonly tick = (): void => {
    this.raft.tick();
    if (this.isDiskUnfit) this.raft.leader?.handOver();
    this.reporter.tick();
    this.directory.tick();
    this.steward.tick();
    this.proposals.tick(this.reporter.leaderlessTicks);
    this.reads.tick(this.reporter.leaderlessTicks);
    this.sender.tick();
    this.receiver.tick();
    this.applier.tick();
    this.wake();
  };

  private wake(): void {
    if (this.activity !== "resting") return;
    this.activity = "awake";
    this.clock.defer(this.flush);
  }

  private readonly flush = (): void => {
    if (this.activity === "stopped") return;
    this.activity = "resting";
    this.directory.flush();
    if (this.reporter.noticeNewLeader()) {
      this.proposals.retry();
      this.reads.retry();
    }
    this.reads.askForArrived();
    this.reporter.updateBarrierFree();
    this.raft.flush();
    this.applier.flush();
    if (this.proposals.retryOverruled()) this.wake();
    this.reads.release(this.applier.appliedIndex);
    this.steward.flush();
    this.reporter.publish();
  };

  private waking<Args extends unknown[]>(task: (...args: Args) => void): (...args: Args) => void {
    return (...args): void => {
      if (this.activity === "stopped") return;
      this.wake();
      task(...args);
    };
  }

  private wakingOnReplies(replica: Mailbox<ReplicaProtocol>): Mailbox<ReplicaProtocol> {
    return {
      ...replica,
      request: (kind, message, done) => replica.request(kind, message, this.waking(done)),
    };
  }
}

/** Bytes from a link are a view of a larger buffer, which the log would pin and a letter would copy whole. */
function detach(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes);
}
