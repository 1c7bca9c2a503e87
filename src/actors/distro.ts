import { DelayTasks } from "../base/delay-tasks.js";
import { ServerError } from "../base/errors.js";
import { Distro } from "../distro/distro.js";
import type { Letter, Receipt } from "../distro/letters.js";
import type { Peer } from "../distro/peer.js";
import { checkedLetter, isReceipt } from "../distro/shapes.js";
import type { NodeId } from "../model/member.js";
import type { PeerState, Phase } from "../model/peer-view.js";
import type { ClusterView } from "../model/raft.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import type { Surroundings } from "../runtime/surroundings.js";
import type { Peers } from "./distro-peers.js";
import type { NamingActor } from "./naming.js";

const HANDLER = "distro";
const LETTER_TIMEOUT_MS = 5000;
const FLUSH_MS = 2000;
/** A letter costs as much as dozens of changes, so the busier a node is, the longer it gathers them. */
const WINDOW = { leastMs: 2, busyMs: 15, msPerChange: 0.25, mostMs: 100 };

/** For changes that no subscriber on the peer is waiting for. */
const UNWATCHED_WINDOW = { minWindowMs: 20, maxWindowMs: (): number => 250 };

/** Carries the letters of replication, and shows the rest of the node who answers them. */
export class DistroActor {
  readonly core: Distro;
  readonly counts = { delivered: 0, lost: 0, changes: 0 };
  private readonly sends: DelayTasks<Peer>;
  private readonly unhurriedSends: DelayTasks<Peer>;
  private readonly lastChanges = new WeakMap<Peer, number>();
  private cluster: ClusterView | undefined;
  private phase: Phase = "loading";
  private onLevel: (() => void) | undefined;

  constructor(
    private readonly world: Surroundings,
    private readonly naming: NamingActor,
    private readonly peers: Peers,
    consensus: Pick<ConsensusClient, "watch">,
    private readonly onLoaded: () => void,
  ) {
    this.core = new Distro(naming.core, naming.core.graceMs);
    const maxWindowMs = (peer: Peer): number =>
      Math.min(WINDOW.mostMs, WINDOW.busyMs + (this.lastChanges.get(peer) ?? 0) * WINDOW.msPerChange);
    this.sends = new DelayTasks(world.clock, { minWindowMs: WINDOW.leastMs, maxWindowMs }, (peer) =>
      this.send(peer),
    );
    this.unhurriedSends = new DelayTasks(world.clock, UNWATCHED_WINDOW, (peer) => this.send(peer));
    const schedule = (peer: Peer, isAwaited: boolean): void =>
      (isAwaited ? this.sends : this.unhurriedSends).schedule(peer);
    naming.onPublished((publication) => this.core.changed(publication, schedule));
    naming.onTick((expires) => {
      const watched = naming.watched.take();
      if (watched) this.core.setWatched(watched);
      this.core.tick(expires);
      this.review();
    });
    peers.serve<Receipt>(HANDLER, (data, reply, from) => reply.ok(this.read(from, checkedLetter(data))));
    consensus.watch((view) => {
      this.cluster = view;
      const members = view.role === "removed" ? [] : view.members.map(({ id }) => id);
      this.core.setMembers(view.nodeId, members);
      this.review();
    });
  }

  /** Calls back once the peers in reach have every change and know that this node is leaving, or soon anyway. */
  flush(done: () => void): void {
    const finish = (): void => {
      deadline.cancel();
      this.onLevel = undefined;
      done();
    };
    const deadline = this.world.clock.after(FLUSH_MS, finish);
    this.onLevel = finish;
    this.review();
  }

  private read(from: NodeId, letter: Letter): Receipt {
    const peer = this.core.peers.get(from);
    if (!peer) throw new ServerError("unavailable", "the node asked has left the cluster");
    const { time, copies, heartbeats } = this.naming.core;
    const wasLeaving = peer.letter?.phase === "leaving";
    time.observe(letter.clockMs);
    const receipt = this.core.read(peer, letter);
    this.review();
    const copy = copies.get(letter.epoch);
    if (copy && !wasLeaving && peer.letter?.phase === "leaving") heartbeats.inherit(copy);
    return receipt;
  }

  private send(peer: Peer): void {
    if (!peer.isDue || this.core.peers.get(peer.id) !== peer) return;
    const before = peer.backlog;
    const data = this.core.write(peer, this.naming.core.time.nowMs());
    const changes = before - peer.backlog;
    this.lastChanges.set(peer, changes);
    this.peers.ask<Receipt>(
      { node: peer.id, handler: HANDLER, data, timeoutMs: LETTER_TIMEOUT_MS },
      (outcome) => {
        this.counts[outcome.ok ? "delivered" : "lost"]++;
        if (outcome.ok) this.counts.changes += changes;
        peer.settle(outcome.ok ? outcome.value : undefined);
        // Gathering saves nothing while whole letters are waiting.
        if (peer.isBehind) this.send(peer);
        this.review();
      },
      isReceipt,
    );
  }

  private review(): void {
    const { core, cluster } = this;
    if (!cluster) return;
    if (cluster.ready && !core.isLoaded) {
      core.checkLoaded();
      if (core.isLoaded) this.onLoaded();
    }
    const { heldBy, isArriving } = this.world.status;
    this.phase = !heldBy ? "ready" : isArriving && this.phase === "loading" ? "loading" : "leaving";
    core.setPhase(this.phase);
    this.showMembers(cluster);
    let isLevel = true;
    for (const peer of core.peers.values()) {
      if (peer.isDue) (peer.isPressing || this.onLevel ? this.sends : this.unhurriedSends).schedule(peer);
      isLevel &&= peer.isLevel;
    }
    if (isLevel) this.onLevel?.();
  }

  private showMembers({ nodeId: self, members: listed }: ClusterView): void {
    const shown = this.peers.view;
    const members = listed.map(({ id, address }): PeerState => {
      if (id === self) return { id, address, reachable: true, phase: this.phase };
      const peer = this.core.peers.get(id);
      return { id, address, reachable: peer?.isReachable ?? false, phase: peer?.letter?.phase ?? "loading" };
    });
    const isShown = ({ id, address, reachable, phase }: PeerState, at: number): boolean => {
      const was = shown.members[at];
      return was?.id === id && was.address === address && was.reachable === reachable && was.phase === phase;
    };
    if (self !== shown.self || members.length !== shown.members.length || !members.every(isShown))
      this.peers.show({ self, members });
  }
}
