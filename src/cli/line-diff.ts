import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";

/** The search grows with the square of the changed lines, so two long and unlike texts would take hours. */
const SEARCH_MS = 5000;

/** The hunks of a unified diff. Empty if the texts are the same. */
export function lineDiff(before: string, after: string): string {
  if (before === after) return "";
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: SEARCH_MS });
  return patch ? formatPatch(patch, OMIT_HEADERS) : "The texts differ in too many lines to list.\n";
}
