import type { Owner } from "../model/client.js";
import { type Holding, type Holdings, TICK_MS } from "../model/holding.js";
import type { NodeId } from "../model/member.js";
import type { ServiceKey } from "../model/service.js";
import { Feed } from "./feed.js";
import type { Letter, Part, Receipt } from "./letters.js";
import { isWatched, type Watched } from "./watched.js";

/** With nothing to say, a node still writes to each peer this often. */
const VERIFY_MS = 1000;
/** After this much silence, an owner's news is fetched through a third node. */
const CUT_OFF_MS = 2500;
/** After this much, an owner has vanished and a peer is out of reach. */
export const VANISH_MS = 4000;

/** What this node knows of one other, and what it has yet to send there. */
export class Peer {
  readonly feeds = new Map<Holding, Feed>();
  /** Its latest, without the parts. */
  letter: Omit<Letter, "parts" | "watched"> | undefined;
  /** A letter of its previous run may still be on its way. */
  pastEpoch: string | undefined;
  /** Since its last letter came. */
  silentMs = 0;
  /** Whether it answered the last of ours that is settled. */
  answered: boolean | undefined;
  /** There is something to say besides what the feeds have. */
  hasNews = true;
  /** What it was last sent of this node's subscribers. */
  toldWatched: Watched | undefined;
  private watched: Watched | undefined;
  /** A subscriber there is waiting for one of the changes not yet sent. */
  private isAwaited = false;
  /** The feeds whose parts are in the one letter that may be on its way. */
  private sending: Feed[] | undefined;
  private sinceSentMs = 0;
  /** Nothing is sent before the next verify. */
  private resting = false;

  constructor(
    readonly id: NodeId,
    private readonly holdings: Holdings,
  ) {
    this.feed([]);
  }

  get isReachable(): boolean {
    return this.answered === true && this.isHeard && (!this.sending || this.sinceSentMs < VANISH_MS);
  }

  get isHeard(): boolean {
    return this.letter !== undefined && this.silentMs < VANISH_MS;
  }

  /** Its own letters cannot be counted on. */
  get isCutOff(): boolean {
    return this.silentMs >= CUT_OFF_MS || (!this.letter && this.answered === false);
  }

  get isDue(): boolean {
    if (this.sending) return false;
    if (this.sinceSentMs >= VERIFY_MS) return true;
    return !this.resting && this.hasUnsent;
  }

  /** Otherwise what is due can wait for more to join it. */
  get isPressing(): boolean {
    return this.isAwaited || this.hasNews || this.sinceSentMs >= VERIFY_MS || this.isBehind;
  }

  get isBehind(): boolean {
    return this.answered === true && [...this.feeds.values()].some((feed) => feed.isBehind);
  }

  /** How many publications wait to be sent. */
  get backlog(): number {
    return [...this.feeds.values()].reduce((sum, feed) => sum + feed.size, 0);
  }

  /** It has all that this node has to say, or cannot be told. */
  get isLevel(): boolean {
    return this.answered === false || (!this.sending && !this.hasUnsent);
  }

  /** Whether this owner is the peer as it now runs, for all that is known. */
  runs({ epoch }: Owner): boolean {
    return (this.letter?.epoch ?? epoch) === epoch;
  }

  /** Notes that a service has changed, and returns whether a subscriber there waits for any change so far. */
  awaits(service: ServiceKey): boolean {
    this.isAwaited ||= !this.watched || isWatched(this.watched, service);
    return this.isAwaited;
  }

  tick(): void {
    this.silentMs += TICK_MS;
    this.sinceSentMs += TICK_MS;
  }

  heard({ parts: _parts, watched, ...letter }: Letter): void {
    if (letter.epoch !== this.letter?.epoch) {
      this.pastEpoch = this.letter?.epoch;
      this.hasNews = true;
      this.toldWatched = this.watched = undefined;
    }
    // Copied, as it is a view of the whole letter.
    if (watched) this.watched = new Uint8Array(watched);
    // It is evidently back. One that writes all along and cannot be written to is left to its rest.
    if (!this.isHeard || letter.epoch !== this.letter?.epoch) this.resting = false;
    this.letter = letter;
    this.silentMs = 0;
  }

  /** Sets which copies it is sent, besides this node's own clients. */
  feed(copies: Holding[]): void {
    const wanted = [this.holdings.own, ...copies];
    for (const holding of this.feeds.keys()) if (!wanted.includes(holding)) this.feeds.delete(holding);
    for (const holding of wanted)
      if (!this.feeds.has(holding)) this.feeds.set(holding, new Feed(holding, this.holdings));
  }

  takeParts(): Part[] {
    this.sending = [...this.feeds.values()];
    this.sinceSentMs = 0;
    this.hasNews = this.isAwaited = false;
    return this.sending.map((feed) => feed.take(this.answered === false));
  }

  /** Without a receipt, the letter is lost for all we know. */
  settle(receipt: Receipt | undefined): void {
    this.sending?.forEach((feed, at) => {
      const verdict = receipt?.[at];
      if (verdict) feed.settle(verdict);
      else feed.lost();
    });
    // A first failure is tried again at once: it may only have been an old link to a node that restarted.
    this.resting = receipt ? receipt.some(({ type }) => type === "stale") : this.answered === false;
    this.hasNews ||= !receipt;
    if (!receipt) this.toldWatched = undefined;
    this.answered = receipt !== undefined;
    this.sending = undefined;
  }

  private get hasUnsent(): boolean {
    if (this.hasNews) return true;
    for (const feed of this.feeds.values()) if (feed.isDue) return true;
    return false;
  }
}
