const CONTEXT_LINES = 3;
/** Past this many pairs of lines, what lies between the common start and end is shown as replaced whole. */
const MOST_PAIRS = 16_000_000;

type Edit = [sign: " " | "-" | "+", line: string];

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function signed(sign: Edit[0], lines: string[]): Edit[] {
  return lines.map((line) => [sign, line]);
}

/** Keeps a longest common subsequence. */
function fewestEdits(old: string[], fresh: string[]): Edit[] {
  const width = fresh.length + 1;
  if ((old.length + 1) * width > MOST_PAIRS) return [...signed("-", old), ...signed("+", fresh)];
  const common = new Uint16Array((old.length + 1) * width);
  const from = (a: number, b: number): number => common[a * width + b] as number;
  for (let a = old.length - 1; a >= 0; a--) {
    for (let b = fresh.length - 1; b >= 0; b--) {
      common[a * width + b] =
        old[a] === fresh[b] ? from(a + 1, b + 1) + 1 : Math.max(from(a + 1, b), from(a, b + 1));
    }
  }
  const edits: Edit[] = [];
  for (let a = 0, b = 0; a < old.length || b < fresh.length; ) {
    const isRemoved = b === fresh.length || (a < old.length && from(a + 1, b) >= from(a, b + 1));
    const sign = old[a] === fresh[b] ? " " : isRemoved ? "-" : "+";
    edits.push([sign, (sign === "+" ? fresh[b] : old[a]) as string]);
    if (sign !== "+") a++;
    if (sign !== "-") b++;
  }
  return edits;
}

function editsBetween(old: string[], fresh: string[]): Edit[] {
  const shorter = Math.min(old.length, fresh.length);
  let start = 0;
  while (start < shorter && old[start] === fresh[start]) start++;
  let end = 0;
  while (end < shorter - start && old.at(-1 - end) === fresh.at(-1 - end)) end++;
  const middle = fewestEdits(old.slice(start, old.length - end), fresh.slice(start, fresh.length - end));
  return [...signed(" ", old.slice(0, start)), ...middle, ...signed(" ", old.slice(old.length - end))];
}

/** The hunks of a unified diff. Empty if the texts are the same. */
export function lineDiff(before: string, after: string): string {
  const edits = editsBetween(linesOf(before), linesOf(after));
  const hunks: { old: number; fresh: number; edits: Edit[] }[] = [];
  let [old, fresh, lastShown] = [0, 0, -2];
  for (const [at, edit] of edits.entries()) {
    if (edits.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(([sign]) => sign !== " ")) {
      if (lastShown !== at - 1) hunks.push({ old, fresh, edits: [] });
      hunks.at(-1)?.edits.push(edit);
      lastShown = at;
    }
    if (edit[0] !== "+") old++;
    if (edit[0] !== "-") fresh++;
  }
  const range = (linesBefore: number, shown: Edit[], without: Edit[0]): string => {
    const count = shown.filter(([sign]) => sign !== without).length;
    return `${linesBefore + Math.min(count, 1)},${count}`;
  };
  const printed = ([sign, line]: Edit): string =>
    `${sign}${line}${line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n"}`;
  return hunks
    .map(
      (hunk) =>
        `@@ -${range(hunk.old, hunk.edits, "+")} +${range(hunk.fresh, hunk.edits, "-")} @@\n${hunk.edits.map(printed).join("")}`,
    )
    .join("");
}
