import { htmlLanguage } from "@codemirror/lang-html";
import { jsonLanguage } from "@codemirror/lang-json";
import { xmlLanguage } from "@codemirror/lang-xml";
import { yamlLanguage } from "@codemirror/lang-yaml";
import { type Language, StreamLanguage } from "@codemirror/language";
import { properties } from "@codemirror/legacy-modes/mode/properties";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { Pair, parseLines } from "dot-properties";
import { parse as parseToml, TomlError } from "smol-toml";
import { parseAllDocuments } from "yaml";
import { checkXml, faultsIn, type Problem } from "./markup.js";
import { CONFLICT_OPENING } from "./merge.js";
import { words } from "./words.js";

export type { Problem };

const MOST_PROBLEMS = 20;
/** A check holds the page, and for YAML this much takes about a second. */
export const MAX_CHECKED_CHARACTERS = 2 ** 20;

function checkJson(text: string): Problem[] {
  try {
    JSON.parse(text);
    return [];
  } catch (error) {
    // Each browser words the place differently, if it tells it at all.
    return [{ at: faultsIn(jsonLanguage, text)[0]?.at ?? 0, message: (error as Error).message }];
  }
}

/** Spring reads several documents from one config. */
function checkYaml(text: string): Problem[] {
  return parseAllDocuments(text, { prettyErrors: false })
    .flatMap(({ errors }) => errors)
    .map(({ pos, message }) => ({ at: pos[0], message }));
}

function checkToml(text: string): Problem[] {
  try {
    parseToml(text, { integersAsBigInt: true });
    return [];
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const before = text.split("\n", error.line - 1).reduce((length, line) => length + line.length + 1, 0);
    return [{ at: before + error.column - 1, message: error.message.split("\n")[0] as string }];
  }
}

/** Java refuses only a bad escape, but a key that is set twice is nearly always a slip. */
function checkProperties(text: string): Problem[] {
  const keys = new Set<string>();
  return parseLines(text, true).flatMap((node) => {
    if (!(node instanceof Pair) || !node.range) return [];
    const at = node.range[0] as number;
    const escapes = text.slice(at, node.range.at(-1)).match(/\\(?:u[\da-fA-F]{4}|.)/gs);
    if (escapes?.includes("\\u")) return [{ at, message: words.badEscape }];
    if (keys.has(node.key)) return [{ at, message: words.repeatedKey(node.key) }];
    keys.add(node.key);
    return [];
  });
}

const SYNTAXES = new Map<string, { language: Language; check(text: string): Problem[] }>([
  ["json", { language: jsonLanguage, check: checkJson }],
  ["yaml", { language: yamlLanguage, check: checkYaml }],
  ["toml", { language: StreamLanguage.define(toml), check: checkToml }],
  ["xml", { language: xmlLanguage, check: checkXml }],
  ["html", { language: htmlLanguage, check: (text) => faultsIn(htmlLanguage, text, ["MismatchedCloseTag"]) }],
  ["properties", { language: StreamLanguage.define(properties), check: checkProperties }],
]);

export function languageOf(type: string): Language | undefined {
  return SYNTAXES.get(type)?.language;
}

/** Undefined if the type has no syntax, or the text is blank or too long to check. */
export function problemsIn(text: string, type: string): Problem[] | undefined {
  const conflict = `\n${text}`.indexOf(`\n${CONFLICT_OPENING}\n`);
  if (conflict >= 0) return [{ at: conflict, message: words.unresolved }];
  if (text.length > MAX_CHECKED_CHARACTERS || !/\S/.test(text)) return undefined;
  return SYNTAXES.get(type)?.check(text).slice(0, MOST_PROBLEMS);
}

export function lineAt(text: string, at: number): number {
  return text.slice(0, at).split("\n").length;
}
