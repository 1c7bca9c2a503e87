import { type Owner, SLOW_RETURN_MS } from "../model/client.js";
import { type Holding, type Holdings, type Publication, TICK_MS } from "../model/holding.js";
import type { NodeId } from "../model/member.js";
import type { Phase } from "../model/peer-view.js";
import type { Letter, Offer, Part, Receipt, Verdict } from "./letters.js";
import { merge } from "./merge.js";
import { Peer, VANISH_MS } from "./peer.js";
import { WATCHED_BYTES, type Watched } from "./watched.js";

/** A peer that answers is up, but writes only once its letter to this node's last run has timed out. */
const LIVE_PEER_WAIT_MS = 3 * VANISH_MS;

/**
 * Keeps every node's copy of every owner's clients current. Each node sends its own to each peer.
 * A copy is passed on only when asked for: by a node that cannot hear the owner, or by one that has
 * just started and has to learn of owners in grace. Grace is timed, and ended, by each node for itself.
 */
export class Distro {
  readonly peers = new Map<NodeId, Peer>();
  readonly counts = { repairs: 0, droppedBacklogs: 0, evictions: 0 };
  /** This node has all that its peers can tell it. Never taken back. */
  isLoaded = false;
  private phase: Phase = "loading";
  private watched: Watched = new Uint8Array(WATCHED_BYTES);
  private isInformed = false;
  /** Since the first peer was known, and then since loading ended. */
  private waitedMs = 0;
  /** By epoch: the peer that is asked for an owner's clients. */
  private sources = new Map<string, Peer>();
  /** Epochs whose grace ended here before this node was informed, and which are not to be fetched again. */
  private readonly evicted = new Set<string>();
  /**
   * By epoch: how far an owner had come on the nodes that this one loaded copies from. They trim a copy
   * in grace as its clients turn up elsewhere, so until this node is as far it may have those nowhere.
   */
  private readonly loadsUpTo = new Map<string, number>();

  constructor(
    private readonly holdings: Holdings,
    private readonly graceMs: number,
  ) {}

  /** What was waiting for a member that is no longer listed is dropped. */
  setMembers(self: NodeId, members: NodeId[]): void {
    const { own } = this.holdings;
    own.owner = { node: self, epoch: own.owner.epoch };
    if (this.peers.size === 0 && !this.isLoaded) this.waitedMs = 0;
    for (const id of this.peers.keys()) if (!members.includes(id)) this.peers.delete(id);
    for (const id of members)
      if (id !== self && !this.peers.has(id)) this.peers.set(id, new Peer(id, this.holdings));
    this.chooseSources();
  }

  setPhase(phase: Phase): void {
    if (phase === this.phase) return;
    this.phase = phase;
    for (const peer of this.peers.values()) peer.hasNews = true;
  }

  setWatched(watched: Watched): void {
    this.watched = watched;
    for (const peer of this.peers.values()) peer.hasNews = true;
  }

  /** Calls `due` with each peer that has to be told. */
  changed(publication: Publication, due: (peer: Peer, isAwaited: boolean) => void): void {
    for (const peer of this.peers.values()) {
      const feed = peer.feeds.get(publication.client.holding);
      if (!feed) continue;
      if (!feed.note(publication)) this.counts.droppedBacklogs++;
      due(peer, peer.awaits(publication.service.key));
    }
  }

  /** While expiry is paused, owners are still found to have vanished, but their grace does not run. */
  tick(expires: boolean): void {
    this.waitedMs += TICK_MS;
    if (this.isLoaded && this.waitedMs > this.graceMs) this.isInformed = true;
    for (const peer of this.peers.values()) peer.tick();
    for (const copy of this.holdings.copies.values()) {
      if (!expires && copy.vanished) continue;
      const untilHalfwayMs = VANISH_MS + this.graceMs / 2 - copy.silentMs;
      this.setSilence(copy, copy.silentMs + TICK_MS);
      if (untilHalfwayMs > 0 && untilHalfwayMs <= TICK_MS) this.holdings.rescue(copy);
      const overdueMs = copy.silentMs - VANISH_MS - this.graceMs;
      if (overdueMs > (copy.slowSize > 0 ? SLOW_RETURN_MS : 0)) this.evict(copy);
      else if (overdueMs > 0 && copy.size > copy.slowSize) this.trim(copy);
    }
    this.chooseSources();
  }

  /** To be called only once the list of members is current. */
  checkLoaded(): void {
    if (this.isLoaded) return;
    const peers = [...this.peers.values()];
    const isVerified = (epoch: string): boolean => this.holdings.copies.get(epoch)?.standing === "verified";
    const isAsFar = (epoch: string): boolean =>
      (this.holdings.copies.get(epoch)?.sequence ?? 0) >= (this.loadsUpTo.get(epoch) ?? 0);
    const hasWitness = peers.some((peer) => peer.isHeard && peer.letter?.phase === "ready");
    const isDone = (peer: Peer): boolean =>
      peer.letter && peer.isHeard
        ? isVerified(peer.letter.epoch) && isAsFar(peer.letter.epoch) && peer.answered !== undefined
        : this.waitedMs >= (peer.answered ? LIVE_PEER_WAIT_MS : VANISH_MS) || (hasWitness && peer.isCutOff);
    if (!peers.every(isDone) || ![...this.sources.keys()].every(isVerified)) return;
    this.isLoaded = true;
    this.isInformed = peers.some((peer) => peer.isHeard && peer.letter?.informed);
    this.waitedMs = 0;
  }

  /** The peer must be settled before it is written to again. */
  write(peer: Peer, clockMs: number): Letter {
    const offers = [...this.holdings.copies.values()].map(({ owner, sequence, standing }): Offer => {
      const from = this.peers.get(owner.node);
      const direct = from?.letter?.epoch === owner.epoch && !from.isCutOff;
      return { owner, sequence, whole: standing !== "partial", direct };
    });
    const watched = peer.toldWatched === this.watched ? undefined : this.watched;
    peer.toldWatched = this.watched;
    return {
      watched,
      epoch: this.holdings.own.owner.epoch,
      phase: this.phase,
      informed: this.isInformed,
      clockMs,
      offers,
      wants: [...this.sources].filter(([, source]) => source === peer).map(([epoch]) => epoch),
      parts: peer.takeParts(),
    };
  }

  read(peer: Peer, letter: Letter): Receipt {
    // Runs have no order. If the one taken for the later has fallen silent, it was the earlier.
    if (letter.epoch === peer.pastEpoch && peer.isHeard) return letter.parts.map(() => ({ type: "stale" }));
    const { copies } = this.holdings;
    peer.heard(letter);
    for (const copy of copies.values()) {
      const { epoch } = copy.owner;
      const isUnknownThere =
        epoch !== letter.epoch && !letter.offers.some(({ owner }) => owner.epoch === epoch);
      if (copy.standing === "restored" && letter.informed && isUnknownThere) this.evict(copy);
      else if (this.hasEnded(copy.owner)) this.setSilence(copy, Math.max(copy.silentMs, VANISH_MS));
    }
    const receipt = letter.parts.map((part) => this.take(part, letter));
    peer.feed(
      letter.wants
        .flatMap((epoch) => copies.get(epoch) ?? [])
        .filter(({ standing }) => standing !== "partial"),
    );
    this.chooseSources();
    return receipt;
  }

  private take(part: Part, letter: Letter): Verdict {
    const { epoch } = part.owner;
    // No copy overwrites this node's own state, and none that has had its grace is brought back by a late part.
    if (epoch !== letter.epoch && !this.sources.has(epoch)) return { type: "stale" };
    const known = this.holdings.copies.get(epoch);
    const copy = known ?? this.holdings.copyOf(part.owner);
    if (!this.isLoaded && epoch !== letter.epoch && copy.standing !== "verified") {
      for (const { owner, sequence } of letter.offers)
        this.loadsUpTo.set(owner.epoch, Math.max(sequence, this.loadsUpTo.get(owner.epoch) ?? 0));
    }
    const silentMs =
      known && known.standing !== "restored" ? Math.min(known.silentMs, part.silentMs) : part.silentMs;
    this.setSilence(copy, this.hasEnded(part.owner) ? Math.max(silentMs, VANISH_MS) : silentMs);
    const verdict = merge(this.holdings, copy, part);
    if (verdict.type === "differs" && copy.standing === "verified") this.counts.repairs++;
    return verdict;
  }

  /** Whether a later run of the owner's node is known. */
  private hasEnded(owner: Owner): boolean {
    const peer = this.peers.get(owner.node);
    return peer ? !peer.isCutOff && !peer.runs(owner) : owner.node === this.holdings.own.owner.node;
  }

  private setSilence(copy: Holding, silentMs: number): void {
    copy.silentMs = silentMs;
    this.holdings.setVanished(copy, silentMs >= VANISH_MS);
  }

  /** The copy stays, so that it is still passed on and saved, and is mended if its owner comes back. */
  private trim(copy: Holding): void {
    if (!this.isInformed) this.evicted.add(copy.owner.epoch);
    this.holdings.trim(copy);
  }

  private evict(copy: Holding): void {
    if (!this.isInformed) this.evicted.add(copy.owner.epoch);
    for (const peer of this.peers.values()) peer.feeds.delete(copy);
    this.counts.evictions++;
    this.holdings.evict(copy);
  }

  private chooseSources(): void {
    const sources = new Map<string, Peer>();
    for (const peer of this.peers.values()) {
      for (const offer of (!peer.isCutOff && peer.letter?.offers) || []) {
        const { epoch } = offer.owner;
        const isPreferred = !sources.has(epoch) || this.sources.get(epoch) === peer;
        if (isPreferred && this.wants(offer, peer)) sources.set(epoch, peer);
      }
    }
    for (const [epoch, peer] of sources) if (this.sources.get(epoch) !== peer) peer.hasNews = true;
    this.sources = sources;
  }

  private wants({ owner, sequence, whole, direct }: Offer, from: Peer): boolean {
    if (!whole || owner.epoch === this.holdings.own.owner.epoch) return false;
    const peer = this.peers.get(owner.node);
    if (peer && !peer.isCutOff && peer.runs(owner)) return false;
    if (direct && !this.hasEnded(owner)) return true;
    if (this.isInformed || this.evicted.has(owner.epoch)) return false;
    const copy = this.holdings.copies.get(owner.epoch);
    if (!copy || sequence !== copy.sequence) return sequence > (copy?.sequence ?? -1);
    return copy.standing === "partial" || (copy.standing === "restored" && from.letter?.informed === true);
  }
}
