/* The rows of the `users` table in an SQL dump, which may hold Nacos's other tables too. */

export interface Row {
  line: number;
  /** In lower case. Unset where the dump does not name them. */
  columns: string[] | undefined;
  cells: string[];
}

interface Token {
  text: string;
  at: number;
}

const IS_DUMP = /^[ \t]*(?:(?:insert|replace)\s+(?:ignore\s+)?into\s|copy\s.*\sfrom stdin;)/im;
/** PostgreSQL's own form. A line of its data cannot pass for this, as line breaks in it are escaped. */
const COPY = /^COPY (?:\S+\.)?"?users"? \((.*)\) FROM stdin;\n([\s\S]*?)^\\\.$/dim;
const STRINGS = {
  withBackslashes: String.raw`'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*'`,
  standard: "'[^']*(?:''[^']*)*'",
};
const OTHER_TOKENS = String.raw`--.*|#.*|/\*[^]*?\*/|"[^"]*"|\x60[^\x60]*\x60|[\w$]+|\S`;
const ESCAPES: Record<string, string> = { 0: "\0", n: "\n", r: "\r", t: "\t" };

const identifier = (text: string): string => text.replace(/[\s`"[\]]/g, "").toLowerCase();

/** Gives the line of each position, for positions that only go up. */
function lineCounter(text: string): (at: number) => number {
  let line = 1;
  let next = text.indexOf("\n");
  return (at) => {
    for (; next >= 0 && next < at; next = text.indexOf("\n", next + 1)) line++;
    return line;
  };
}

function rowsOfCopy(text: string, copy: RegExpExecArray): Row[] {
  const columns = (copy[1] as string).split(",").map(identifier);
  const firstLine = lineCounter(text)(copy.index) + 1;
  const lines = (copy[2] as string).split("\n");
  return lines.flatMap((row, at) => (row ? { line: firstLine + at, columns, cells: row.split("\t") } : []));
}

/** Only those that write to `users`. Whole strings are tokens, so SQL inside a config's content is never read. */
function* statementsOf(text: string, strings: string): Generator<Token[]> {
  let tokens: Token[] = [];
  let isWanted: boolean | undefined;
  for (const { 0: token, index: at } of text.matchAll(new RegExp(`${strings}|${OTHER_TOKENS}`, "g"))) {
    if (/^(?:--|#|\/\*)/.test(token)) continue;
    const isStart = /^(?:insert|replace)$/i.test(token);
    if (token === ";" || isStart) {
      if (isWanted) yield tokens;
      [tokens, isWanted] = [[], isStart ? undefined : false];
    } else if (isWanted === undefined && /^(?:\(|values?)$/i.test(token)) {
      isWanted = identifier(tokens.findLast((one) => one.text !== "]")?.text ?? "") === "users";
      tokens = [];
    }
    if (isWanted !== false) tokens.push({ text: token, at });
  }
  if (isWanted) yield tokens;
}

/** Each list in brackets. Of an item such as `_binary '1'`, the last token is the value. */
function listsOf(tokens: Token[]): { at: number; items: string[] }[] {
  const lists: { at: number; items: string[] }[] = [];
  let isOpen = false;
  for (const { text, at } of tokens) {
    const items = lists.at(-1)?.items ?? [];
    if (!isOpen && /^on$/i.test(text)) break;
    if (text === "(") lists.push({ at, items: [""] });
    else if (isOpen && text === ",") items.push("");
    else if (isOpen && !/^[)[\]]$/.test(text)) items[items.length - 1] = text;
    if (text === "(" || text === ")") isOpen = text === "(";
  }
  return lists;
}

/** Undefined if the text is not a dump. */
export function rowsOfDump(text: string): Row[] | undefined {
  if (!IS_DUMP.test(text)) return undefined;
  const copy = COPY.exec(text);
  if (copy) return rowsOfCopy(text, copy);
  const isStandard = /^SET standard_conforming_strings = on;/m.test(text);
  const valueIn = (token: string): string => {
    if (!/^(['"]).*\1$/s.test(token)) return /^null$/i.test(token) ? "" : token.replace(/^0x0*(?=\d)/, "");
    return token
      .slice(1, -1)
      .replace(isStandard ? /'(')/g : /(?:\\|'(?='))(.)/gs, (_all, one) => ESCAPES[one] ?? one);
  };
  const lineAt = lineCounter(text);
  const rows: Row[] = [];
  for (const tokens of statementsOf(text, isStandard ? STRINGS.standard : STRINGS.withBackslashes)) {
    const lists = listsOf(tokens);
    const columns = tokens[0]?.text === "(" ? lists.shift()?.items.map(identifier) : undefined;
    for (const { at, items } of lists) rows.push({ line: lineAt(at), columns, cells: items.map(valueIn) });
  }
  return rows;
}
