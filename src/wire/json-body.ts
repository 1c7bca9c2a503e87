import { isUtf8 } from "node:buffer";
import { ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";

export type JsonObject = Record<string, unknown>;

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
/** Setting this bit turns `[` into `{` and `]` into `}`. */
const CURLY = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const OPENING_BRACKETS = ["{", "["];

/** A native search that spares most bodies the byte-by-byte scan. */
function hasFewBrackets(text: string): boolean {
  let count = 0;
  for (const bracket of OPENING_BRACKETS) {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) {
      if (++count > LIMITS.jsonDepth) return false;
    }
  }
  return true;
}

/** Checked before parsing, since megabytes of `[` or `{},` would hold the thread for seconds and fill its heap. */
function checkShape(text: string): void {
  if (text.length <= LIMITS.jsonValues && hasFewBrackets(text)) return;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const opens = (code | CURLY) === OPEN;
    if (code === QUOTE) {
      for (at++; at < text.length && text.charCodeAt(at) !== QUOTE; at++)
        if (text.charCodeAt(at) === BACKSLASH) at++;
    } else if ((code | CURLY) === CLOSE) {
      depth--;
    } else if (opens && ++depth > LIMITS.jsonDepth) {
      throw new ServerError("invalid", `the body nests deeper than ${LIMITS.jsonDepth} levels`);
    } else if ((opens || code === COMMA) && ++values > LIMITS.jsonValues) {
      throw new ServerError("invalid", `the body has more than ${LIMITS.jsonValues} values`);
    }
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseJson(body: Buffer | string): unknown {
  const text = body.toString();
  // Decoding puts this character for what is malformed, and the search for it costs far less than the check.
  if (typeof body !== "string" && text.includes("\ufffd") && !isUtf8(body))
    throw new ServerError("invalid", "the body is not UTF-8");
  checkShape(text);
  try {
    return JSON.parse(text);
  } catch (cause) {
    // The parser's own message quotes the body, which may hold a secret.
    throw new ServerError("invalid", "the body is not valid JSON", { cause });
  }
}

export function parseJsonObject(body: Buffer | string): JsonObject {
  const value = parseJson(body);
  if (!isJsonObject(value)) throw new ServerError("invalid", "the body is not a JSON object");
  return value;
}

/** Ends an unclosed JSON object, which has a field already, with more fields. */
export function closeObject(opening: string, fields: object): string {
  const rest = JSON.stringify(fields).slice(1);
  return `${opening}${rest === "}" ? "" : ","}${rest}`;
}
