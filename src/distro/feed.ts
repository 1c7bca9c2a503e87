import type { Holding, Holdings, Publication } from "../model/holding.js";
import { type Changes, writeChange } from "./changes.js";
import type { Manifest, Part, Verdict } from "./letters.js";

/** A part is closed once it passes this, so the largest publication still has its turn. */
const PART_BYTES = 512 * 1024;
const MANIFEST_SEQUENCES = 2500;
/**
 * The backlog holds references, not content: at worst about 200 bytes each, for publications that
 * have ended. Past this many it is dropped, and the digests find what the peer missed.
 */
export const BACKLOG_PUBLICATIONS = 100_000;

/** Keeps one peer's copy of one holding current. A part is settled or lost before the next is taken. */
export class Feed {
  /** A part reads each as it is by then, so changes merge and a removal supersedes them. */
  private backlog = new Set<Publication>();
  /** Buckets in which the peer's copy differs. */
  private readonly suspects = new Set<number>();
  private sent: Publication[] = [];
  private isVerifyDue = true;

  constructor(
    readonly holding: Holding,
    private readonly holdings: Holdings,
  ) {}

  get size(): number {
    return this.backlog.size;
  }

  /** The last part could not hold all that was waiting, or a repair is under way. */
  get isBehind(): boolean {
    return this.isVerifyDue || this.suspects.size > 0;
  }

  get isDue(): boolean {
    return this.isBehind || this.backlog.size > 0;
  }

  /** Returns false if the backlog had to be dropped. */
  note(publication: Publication): boolean {
    if (this.backlog.add(publication).size <= BACKLOG_PUBLICATIONS) return true;
    this.backlog.clear();
    this.isVerifyDue = true;
    return false;
  }

  /** A bare part carries no changes: it is for a peer that may well not be there. */
  take(bare: boolean): Part {
    const { owner, sequence, silentMs, digest } = this.holding;
    const changes: Changes = [];
    let bytes = 0;
    for (const publication of bare ? [] : this.backlog) {
      if (bytes >= PART_BYTES) break;
      this.backlog.delete(publication);
      if (this.holdings.isReplaced(publication)) continue;
      this.sent.push(publication);
      bytes += writeChange(changes, publication);
    }
    const isLevel = !bare && this.backlog.size === 0;
    this.isVerifyDue = !isLevel;
    const manifests = isLevel ? this.takeManifests() : [];
    return { owner, sequence, silentMs, changes, digest: isLevel ? digest : undefined, manifests };
  }

  settle(verdict: Verdict): void {
    if (verdict.type === "stale") this.lost();
    this.sent = [];
    if (verdict.type === "differs") {
      this.isVerifyDue = true;
      this.holding.digests.forEach((digest, bucket) => {
        if (digest !== verdict.digests[bucket]) this.suspects.add(bucket);
      });
    } else if (verdict.type === "lacks") {
      this.isVerifyDue = true;
      for (const [bucket, sequences] of verdict.missing) {
        const lacked = new Set(sequences);
        for (const one of this.holding.publicationsIn(bucket))
          if (lacked.has(one.sequence)) this.backlog.add(one);
      }
    }
  }

  lost(): void {
    if (this.sent.length > 0) this.backlog = new Set([...this.sent, ...this.backlog]);
    this.sent = [];
  }

  private takeManifests(): Manifest[] {
    const manifests: Manifest[] = [];
    let count = 0;
    for (const bucket of this.suspects) {
      if (count >= MANIFEST_SEQUENCES) break;
      this.suspects.delete(bucket);
      const sequences = this.holding.publicationsIn(bucket).map(({ sequence }) => sequence);
      manifests.push([bucket, sequences]);
      count += sequences.length;
    }
    return manifests;
  }
}
