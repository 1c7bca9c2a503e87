import { changeOf, type Holding, type Holdings } from "../model/holding.js";
import { readChanges } from "./changes.js";
import type { Manifest, Part, Verdict } from "./letters.js";

/** Live changes, repairs and the first load all come through here. It is safe to repeat. */
export function merge(holdings: Holdings, copy: Holding, part: Part): Verdict {
  if (part.sequence < copy.sequence) return { type: "stale" };
  copy.sequence = part.sequence;
  if (copy.standing === "restored") copy.standing = "partial";
  readChanges(part.changes, (change) => holdings.apply(copy, change));
  if (part.digest === undefined) return { type: "taken" };

  const missing = part.manifests.flatMap((manifest) => compare(holdings, copy, manifest));
  if (part.digest === copy.digest) {
    copy.standing = "verified";
    return { type: "taken" };
  }
  return part.manifests.length > 0
    ? { type: "lacks", missing }
    : { type: "differs", digests: [...copy.digests] };
}

/** Removes nothing while the bucket lacks something, which may be the new form of what looks left over. */
function compare(holdings: Holdings, copy: Holding, [bucket, sequences]: Manifest): Manifest[] {
  const lacked = new Set(sequences);
  const leftOver = copy.publicationsIn(bucket).filter(({ sequence }) => !lacked.delete(sequence));
  if (lacked.size > 0) return [[bucket, [...lacked]]];
  for (const one of leftOver) holdings.apply(copy, { ...changeOf(one), instances: [], reason: "repaired" });
  return [];
}
