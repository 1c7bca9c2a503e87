import { hashText, scramble } from "../base/hash.js";
import type { ServiceKey } from "../model/service.js";

/** The services that have subscribers on a node, a bit for each. Services share bits, so it errs towards yes. */
export type Watched = Uint8Array;

export const WATCHED_BYTES = 2048;

const bitOf = (service: ServiceKey): number => scramble(hashText(service)) & (WATCHED_BYTES * 8 - 1);

export function watchedOf(services: Iterable<ServiceKey>): Watched {
  const bytes = new Uint8Array(WATCHED_BYTES);
  for (const service of services) {
    const bit = bitOf(service);
    bytes[bit >> 3] = (bytes[bit >> 3] as number) | (1 << (bit & 7));
  }
  return bytes;
}

export function isWatched(watched: Watched, service: ServiceKey): boolean {
  const bit = bitOf(service);
  return ((watched[bit >> 3] as number) & (1 << (bit & 7))) !== 0;
}
