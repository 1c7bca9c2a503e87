import { diff } from "@codemirror/merge";

/** Lines `from` up to `to` of the older text became `lines`. */
export interface Edit {
  from: number;
  to: number;
  lines: string[];
}

/** The characters below the surrogates, which the diff would keep in pairs. */
const CODES = 0xd800;
/** Past these the diff settles for coarser edits. */
const DIFF_LIMITS = { scanLimit: 5000, timeout: 1000 };

/** In order. Each line stands for one character in a diff of characters. */
export function editsBetween(older: readonly string[], newer: readonly string[]): Edit[] {
  const codes = new Map<string, string>();
  const encode = (line: string): string => {
    if (!codes.has(line)) codes.set(line, String.fromCharCode(codes.size % CODES));
    return codes.get(line) as string;
  };
  const end = { fromA: older.length, toA: older.length, fromB: newer.length, toB: newer.length };
  const edits: Edit[] = [];
  let at = 0;
  for (const { fromA, toA, fromB, toB } of [
    ...diff(older.map(encode).join(""), newer.map(encode).join(""), DIFF_LIMITS),
    end,
  ]) {
    // In a text with more distinct lines than there are codes, two may have shared one.
    for (; at < fromA; at++) {
      const line = newer[at + fromB - fromA] as string;
      if (line !== older[at]) edits.push({ from: at, to: at + 1, lines: [line] });
    }
    if (toA > fromA || toB > fromB) edits.push({ from: fromA, to: toA, lines: newer.slice(fromB, toB) });
    at = toA;
  }
  return edits;
}
