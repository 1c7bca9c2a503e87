import { hashText, scramble } from "../base/hash.js";
import type { ServiceKey } from "../model/service.js";

/** The services that have subscribers on a node, a bit for each. Services share bits, so it errs towards yes. */
export type Watched = Uint8Array;

export const WATCHED_BYTES = 2048;

const bitOf = (service: ServiceKey): number => scramble(hashText(service)) & (WATCHED_BYTES * 8 - 1);

/** Keeps the bits up as services gain and lose their subscribers, so that no change walks them all. */
export class WatchedTally {
  private readonly services = new Uint32Array(WATCHED_BYTES * 8);
  private readonly bits = new Uint8Array(WATCHED_BYTES);
  private hasChanged = false;

  note(service: ServiceKey, watched: boolean): void {
    const bit = bitOf(service);
    const before = this.services[bit] as number;
    this.services[bit] = before + (watched ? 1 : -1);
    if (before !== (watched ? 0 : 1)) return;
    this.bits[bit >> 3] = (this.bits[bit >> 3] as number) ^ (1 << (bit & 7));
    this.hasChanged = true;
  }

  /** The bits, if they may have changed since the last call. */
  take(): Watched | undefined {
    if (!this.hasChanged) return undefined;
    this.hasChanged = false;
    return this.bits.slice();
  }
}

export function isWatched(watched: Watched, service: ServiceKey): boolean {
  const bit = bitOf(service);
  return ((watched[bit >> 3] as number) & (1 << (bit & 7))) !== 0;
}
