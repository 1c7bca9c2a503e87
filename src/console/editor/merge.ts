import { type Edit, editsBetween } from "./lines.js";

export const CONFLICT_OPENING = "<<<<<<< yours";

/** The lines that a stretch of the base became. */
function applied(base: readonly string[], from: number, to: number, edits: readonly Edit[]): string[] {
  const pieces = edits.flatMap((edit, at) => [base.slice(edits[at - 1]?.to ?? from, edit.from), edit.lines]);
  return [...pieces, base.slice(edits.at(-1)?.to ?? from, to)].flat();
}

/** Joins two edits of one text. Where they differ on the same or on touching lines, both stay, marked as Git marks them. */
export function merge(baseText: string, yours: string, theirs: string): { text: string; conflicts: number } {
  const base = baseText.split("\n");
  const edits = [yours, theirs]
    .flatMap((text, side) => editsBetween(base, text.split("\n")).map((edit) => ({ ...edit, side })))
    .sort((a, b) => a.from - b.from);
  const groups: { from: number; to: number; edits: typeof edits }[] = [];
  for (const edit of edits) {
    const last = groups.at(-1);
    if (last && edit.from <= last.to) {
      last.to = Math.max(last.to, edit.to);
      last.edits.push(edit);
    } else groups.push({ from: edit.from, to: edit.to, edits: [edit] });
  }
  let conflicts = 0;
  const joined = groups.map(({ from, to, edits }): Edit => {
    const mine = edits.filter(({ side }) => side === 0);
    const other = edits.filter(({ side }) => side === 1);
    const [a, b] = [applied(base, from, to, mine), applied(base, from, to, other)];
    if (mine.length === 0) return { from, to, lines: b };
    if (other.length === 0 || JSON.stringify(a) === JSON.stringify(b)) return { from, to, lines: a };
    conflicts++;
    return { from, to, lines: [CONFLICT_OPENING, ...a, "=======", ...b, ">>>>>>> theirs"] };
  });
  return { text: applied(base, 0, base.length, joined).join("\n"), conflicts };
}
