import { isUtf8 } from "node:buffer";
import { ServerError } from "../../base/errors.js";
import { HTTP_LIMITS } from "./limits.js";

/** Names and values in turn, as sent. There are few, so a search costs less than hashing every name would. */
export type Parameters = string[];

const ESCAPED = /[%+]/;
const STRAY_PERCENT = /%(?![\da-f]{2})/i;
const NOT_UTF8 = "parameters must be encoded in UTF-8";
const UPLOAD_SLICE_BYTES = 64 * 1024;

const PLUS = 0x2b;
const SPACE = 0x20;

/** `replace` would hold a piece of text for every space. */
function withSpaces(text: string): string {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === PLUS) bytes[at] = SPACE;
  return bytes.toString();
}

/** Text with a stray "%" was never escaped, as in the Go SDK's beats, and is kept as sent. */
function decode(text: string): string {
  const spaced = text.includes("+") ? withSpaces(text) : text;
  if (!spaced.includes("%")) return spaced;
  try {
    return decodeURIComponent(spaced);
  } catch {
    if (STRAY_PERCENT.test(text)) return text;
    throw new ServerError("invalid", NOT_UTF8);
  }
}

export function utf8Text(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new ServerError("invalid", NOT_UTF8);
  return bytes.toString();
}

export function firstValue(parameters: Parameters, name: string): string | undefined {
  for (let at = 0; at < parameters.length; at += 2) if (parameters[at] === name) return parameters[at + 1];
  return undefined;
}

/**
 * Reads a query or a form. The usual parsers join a value piece by piece, which for a large config takes
 * seconds and hundreds of megabytes, and they let another encoding through damaged.
 */
export function parseForm(text: string): Parameters {
  const parameters: Parameters = [];
  for (let start = 0; start < text.length; ) {
    if (parameters.length === 2 * HTTP_LIMITS.parameters) {
      throw new ServerError("invalid", `a request may have at most ${HTTP_LIMITS.parameters} parameters`);
    }
    const end = text.indexOf("&", start);
    const pair = text.slice(start, end < 0 ? text.length : end);
    start += pair.length + 1;
    const equals = pair.indexOf("=");
    const name = equals < 0 ? pair : pair.slice(0, equals);
    const value = pair.slice(name.length + 1);
    if (ESCAPED.test(pair)) parameters.push(decode(name), decode(value));
    else parameters.push(name, value);
  }
  return parameters;
}

interface Part {
  name: string;
  isFile: boolean;
  chunks: Buffer[];
}

async function partsOf(body: Buffer, contentType: string): Promise<Part[]> {
  const { Busboy } = await import("@fastify/busboy");
  const parts: Part[] = [];
  const parser = new Busboy({
    headers: { "content-type": contentType },
    limits: { parts: HTTP_LIMITS.parameters },
    // It would decode a field itself, and let another encoding through damaged.
    isPartAFile: () => true,
  });
  const finished = new Promise((resolve, reject) => {
    parser.on("file", (name, stream, fileName, _encoding, type) => {
      const chunks: Buffer[] = [];
      parts.push({ name, isFile: fileName !== undefined || type === "application/octet-stream", chunks });
      stream.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
    });
    parser.on("partsLimit", () => reject(new Error(`it has more than ${HTTP_LIMITS.parameters} parts`)));
    parser.on("error", reject).on("finish", () => resolve(undefined));
  });
  // Past its limit the parser goes on making a stream for each part, so it must be possible to stop feeding it.
  for (let at = 0; at < body.length; at += UPLOAD_SLICE_BYTES) {
    const slice = body.subarray(at, at + UPLOAD_SLICE_BYTES);
    await Promise.race([finished, new Promise((written) => parser.write(slice, written))]);
  }
  parser.end();
  await finished;
  return parts;
}

/** Reads `multipart/form-data` with at most one file. */
export async function parseUpload(
  body: Buffer,
  contentType: string,
): Promise<{ fields: Parameters; file: Buffer | undefined }> {
  const parts = await partsOf(body, contentType).catch(({ message }: Error) => {
    throw new ServerError("invalid", `the upload cannot be read: ${message}`);
  });
  const fields: Parameters = [];
  let file: Buffer | undefined;
  for (const { name, isFile, chunks } of parts) {
    if (!isFile) fields.push(name, utf8Text(Buffer.concat(chunks)));
    else if (file) throw new ServerError("invalid", "the upload holds more than one file");
    else file = Buffer.concat(chunks);
  }
  return { fields, file };
}
