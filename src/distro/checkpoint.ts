import type { Owner } from "../model/client.js";
import type { Holding, Holdings, Publication } from "../model/holding.js";
import { type Changes, readChanges, writeChange } from "./changes.js";
import { VANISH_MS } from "./peer.js";

/** Changes to one owner's clients. A checkpoint is a row of these, to be applied in order. */
export interface Page {
  owner: Owner;
  sequence: number;
  changes: Changes;
}

/** Small enough to be made and encoded between two requests. */
const PAGE_BYTES = 128 * 1024;
/** Past this many, the backlog is dropped and the next save starts afresh. */
const BACKLOG_PUBLICATIONS = 250_000;
/** So that a small registry is not rewritten at every change. */
const SLACK_CHANGES = 10_000;

/** Every owner comes back as vanished, so its clients have their grace in which to return. */
export function restore(holdings: Holdings, pages: Iterable<Page>): void {
  for (const { owner, sequence, changes } of pages) {
    const copy = holdings.copyOf(owner);
    Object.assign(copy, { sequence, silentMs: VANISH_MS, vanished: true, standing: "restored" });
    readChanges(changes, (change) => holdings.apply(copy, change));
  }
}

/**
 * Decides what the next save holds: what has changed since the last, or everything once more than half
 * of the file is out of date. Saving thus costs in proportion to the changes, whatever the registry's size.
 */
export class Checkpoint {
  private backlog = new Set<Publication>();
  private changesSaved = 0;
  /** Changes cannot be added to the file: it is of an earlier run, or it has missed some. */
  private isBroken = true;
  private hasChanged = false;

  constructor(private readonly holdings: Holdings) {}

  note(publication: Publication): void {
    this.hasChanged = true;
    if (!this.isBroken && this.backlog.add(publication).size > BACKLOG_PUBLICATIONS) this.failed();
  }

  failed(): void {
    this.backlog.clear();
    this.isBroken = true;
    this.hasChanged = true;
  }

  /** Each page is made when it is asked for. What changes meanwhile goes into the save after. */
  take(): { afresh: boolean; pages: Iterable<Page> } | undefined {
    if (!this.hasChanged) return undefined;
    const all = [this.holdings.own, ...this.holdings.copies.values()];
    const size = all.reduce((sum, holding) => sum + holding.size, 0);
    const { backlog } = this;
    const afresh = this.isBroken || this.changesSaved + backlog.size > 2 * size + SLACK_CHANGES;
    this.changesSaved = afresh ? size : this.changesSaved + backlog.size;
    this.backlog = new Set();
    this.isBroken = false;
    this.hasChanged = false;
    return { afresh, pages: this.pagesOf(afresh ? all.map((holding) => holding.publications()) : [backlog]) };
  }

  private *pagesOf(lists: Iterable<Publication>[]): Generator<Page> {
    const open = new Map<Holding, Changes>();
    let bytes = 0;
    const close = (): Page[] => {
      const pages = [...open].map(([{ owner, sequence }, changes]) => ({ owner, sequence, changes }));
      open.clear();
      bytes = 0;
      return pages;
    };
    for (const list of lists) {
      for (const publication of list) {
        if (this.holdings.isReplaced(publication)) continue;
        const { holding } = publication.client;
        const changes = open.get(holding) ?? [];
        if (changes.length === 0) open.set(holding, changes);
        bytes += writeChange(changes, publication);
        if (bytes >= PAGE_BYTES) yield* close();
      }
    }
    yield* close();
  }
}
