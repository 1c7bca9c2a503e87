import { editsBetween } from "./lines.js";

/* The editor knows only "\n". These take a content there and back, changing no byte that the user did not. */

const BYTE_ORDER_MARK = "\ufeff";
const ENDING = /\r\n?|\n/g;
const NAMES: Record<string, string> = { "\r\n": "CRLF", "\r": "CR", "\n": "LF" };

function markOf(content: string): string {
  return content.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
}

/** The commonest first. */
function kindsOf(endings: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const ending of endings) counts.set(ending, (counts.get(ending) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([ending]) => ending);
}

export function toEditor(content: string): string {
  return content.slice(markOf(content).length).replace(/\r\n?/g, "\n");
}

/** Such as "CRLF" or "CRLF + LF, BOM". */
export function formatOf(content: string): string {
  const endings = kindsOf(content.match(ENDING) ?? ["\n"]).map((ending) => NAMES[ending]);
  return endings.join(" + ") + (markOf(content) && ", BOM");
}

/** A line that was kept or edited keeps its own ending. A new one gets the commonest. */
export function fromEditor(text: string, original: string): string {
  const endings = original.match(ENDING) ?? [];
  const [usual = "\n", ...others] = kindsOf(endings);
  if (others.length === 0) return markOf(original) + text.replaceAll("\n", usual);

  const lines = text.split("\n");
  const kept: (string | undefined)[][] = [];
  let at = 0;
  for (const { from, to, lines: written } of editsBetween(toEditor(original).split("\n"), lines)) {
    const replaced = endings.slice(from, to);
    kept.push(
      endings.slice(at, from),
      written.map((_line, place) => replaced[place]),
    );
    at = to;
  }
  const chosen = [...kept, endings.slice(at)].flat();
  let content = markOf(original);
  let previous = "";
  for (const [place, line] of lines.slice(0, -1).entries()) {
    const ending = chosen[place] ?? usual;
    // A CR and then an empty line with an LF would be read as one CRLF.
    previous = previous === "\r" && line === "" && ending === "\n" ? "\r" : ending;
    content += line + previous;
  }
  return content + lines.at(-1);
}
