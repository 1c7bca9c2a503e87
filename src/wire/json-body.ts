import { isUtf8 } from "node:buffer";
import { ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";

export type JsonObject = Record<string, unknown>;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** Setting this bit turns `[` into `{` and `]` into `}`. */
const CURLY = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;

/** A native search that spares most bodies the byte-by-byte scan. */
function hasFewBrackets(bytes: Buffer): boolean {
  let count = 0;
  for (const bracket of [OPEN, OPEN ^ CURLY]) {
    for (let at = bytes.indexOf(bracket); at >= 0; at = bytes.indexOf(bracket, at + 1)) {
      if (++count > LIMITS.jsonDepth) return false;
    }
  }
  return true;
}

/** Checked before parsing, since megabytes of `[` would hold the thread for seconds. */
function nestsTooDeep(bytes: Buffer): boolean {
  if (hasFewBrackets(bytes)) return false;
  let depth = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if ((byte | CURLY) === OPEN) {
      if (++depth > LIMITS.jsonDepth) return true;
    } else if ((byte | CURLY) === CLOSE) {
      depth--;
    }
  }
  return false;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseJson(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new ServerError("invalid", "the body is not UTF-8");
  if (nestsTooDeep(bytes))
    throw new ServerError("invalid", `the body nests deeper than ${LIMITS.jsonDepth} levels`);
  try {
    return JSON.parse(bytes.toString());
  } catch (cause) {
    // The parser's own message quotes the body, which may hold a secret.
    throw new ServerError("invalid", "the body is not valid JSON", { cause });
  }
}

export function parseJsonObject(bytes: Buffer): JsonObject {
  const value = parseJson(bytes);
  if (!isJsonObject(value)) throw new ServerError("invalid", "the body is not a JSON object");
  return value;
}
