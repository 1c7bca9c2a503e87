import assert from "node:assert";
import type { Revision, Version } from "../model/config.js";
import { type Head, type RevisionRow, type RowReader, revisionAt, type Totals, totalsOf } from "./rows.js";
import type { Tables } from "./tables.js";

export type ConfigChange = Pick<Revision, "key" | "origin" | "before" | "after">;

/** About what a revision and its index entry take on disk, before content and free text. */
const REVISION_BYTES = 1024;
/** More than one, so that trimming gains on writing; few, so that no write stalls. */
const TRIM_STEPS_PER_WRITE = 8;
const TRIM_STEPS_PER_EXPIRY = 1000;

/** The size of the fields of a version that can be long. */
export function freeTextBytes(version: Version | undefined): number {
  if (!version) return 0;
  const ipCount = version.gray?.kind === "ips" ? version.gray.ips.length : 0;
  return (version.details.schema?.length ?? 0) + version.encryptedDataKey.length + ipCount * 16;
}

/** Whether an `expire` entry stamped with this time would get anywhere. */
export function historyIsDue(rows: RowReader, nowMs: number): boolean {
  const totals = totalsOf(rows);
  if (totals.oldestRevisionId > totals.lastRevisionId) return false;
  const oldest = rows.get("revisions", totals.oldestRevisionId);
  return !oldest || isPastRetention(oldest, totals, nowMs);
}

function isPastRetention(oldest: Revision, { historyBytes, retention }: Totals, nowMs: number): boolean {
  return historyBytes > retention.maxBytes || nowMs - oldest.origin.timeMs > retention.maxAgeMs;
}

/** Keeps revisions, and the contents that only they refer to, within the retention limits. */
export class History {
  constructor(private readonly tables: Tables) {}

  /**
   * Adds a revision and stores the head. The head and the totals are the caller's own copies, and
   * are changed in place.
   */
  record(head: Head, totals: Totals, { key, origin, before, after }: ConfigChange): void {
    const ownsContent = !!before && !head.versions.some(({ contentId }) => contentId === before.contentId);
    const textBytes = freeTextBytes(before) + freeTextBytes(after);
    const bytes = REVISION_BYTES + textBytes + (ownsContent ? before.contentBytes : 0);
    const id = ++totals.lastRevisionId;
    const revision: RevisionRow = { id, configId: head.id, key, origin, bytes, ownsContent };
    if (before) revision.before = before;
    if (after) revision.after = after;
    this.tables.put("revisions", id, revision, textBytes);
    this.tables.put("revisionIds", `${head.id}:${head.nextSequence++}`, id);
    head.historyBytes += bytes;
    totals.historyBytes += bytes;

    // The newest revision stays whatever its size, so that the last change can be undone.
    for (let steps = 0; steps < TRIM_STEPS_PER_WRITE; steps++) {
      const overLimit = head.historyBytes > totals.retention.maxBytesPerConfig;
      if (!overLimit || head.nextSequence - head.firstSequence === 1) break;
      this.drop(revisionAt(this.tables, head, head.firstSequence), head, totals);
    }
    this.tables.put("heads", key, head);
    if (totals.historyBytes > totals.retention.maxBytes)
      this.trim(totals, origin.timeMs, TRIM_STEPS_PER_WRITE);
  }

  expire(nowMs: number): void {
    const totals = { ...totalsOf(this.tables) };
    this.trim(totals, nowMs, TRIM_STEPS_PER_EXPIRY);
    this.tables.put("totals", 0, totals);
  }

  private trim(totals: Totals, nowMs: number, maxSteps: number): void {
    const endId = Math.min(totals.oldestRevisionId + maxSteps, totals.lastRevisionId + 1);
    for (; totals.oldestRevisionId < endId; totals.oldestRevisionId++) {
      const oldest = this.tables.get("revisions", totals.oldestRevisionId);
      // Its config's own limit took it already.
      if (!oldest) continue;
      if (!isPastRetention(oldest, totals, nowMs)) return;
      const stored = this.tables.get("heads", oldest.key);
      assert(stored, "a revision outlived its config's head");
      const head = { ...stored };
      this.drop(oldest, head, totals);
      if (head.versions.length > 0 || head.firstSequence < head.nextSequence) {
        this.tables.put("heads", oldest.key, head);
      } else {
        this.tables.remove("heads", oldest.key);
        this.tables.remove("keysById", head.id);
      }
    }
  }

  private drop(oldest: RevisionRow, head: Head, totals: Totals): void {
    this.tables.remove("revisions", oldest.id);
    this.tables.remove("revisionIds", `${head.id}:${head.firstSequence++}`);
    if (oldest.ownsContent && oldest.before) this.tables.remove("contents", oldest.before.contentId);
    head.historyBytes -= oldest.bytes;
    totals.historyBytes -= oldest.bytes;
  }
}
