import { getRandomValues } from "node:crypto";

/** Node ids come from this, and `Math.random` repeats under `--random-seed` or in a cloned machine. */
export function unseededRandom(): number {
  return Number((getRandomValues(new BigUint64Array(1))[0] as bigint) >> 11n) / 2 ** 53;
}
