import { ServerError } from "../../base/errors.js";
import { HTTP_LIMITS } from "./limits.js";

/** Has no prototype. A name that is given more than once has a list. */
export type Parameters = Record<string, string | string[] | undefined>;

export const NO_PARAMETERS: Parameters = Object.freeze(Object.create(null));

const STRAY_PERCENT = /%(?![\da-f]{2})/i;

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
    throw new ServerError("invalid", "parameters must be encoded in UTF-8");
  }
}

/**
 * Reads a query or a form. The usual parsers join a value piece by piece, which for a large config takes
 * seconds and hundreds of megabytes, and they let another encoding through damaged.
 */
export function parseForm(text: string): Parameters {
  if (text === "") return NO_PARAMETERS;
  const pairs = text.split("&", HTTP_LIMITS.parameters + 1);
  if (pairs.length > HTTP_LIMITS.parameters) {
    throw new ServerError("invalid", `a request may have at most ${HTTP_LIMITS.parameters} parameters`);
  }
  const parameters: Parameters = Object.create(null);
  for (const pair of pairs) {
    const equals = pair.indexOf("=");
    const name = decode(equals < 0 ? pair : pair.slice(0, equals));
    const value = equals < 0 ? "" : decode(pair.slice(equals + 1));
    const earlier = parameters[name];
    if (earlier === undefined) parameters[name] = value;
    else if (typeof earlier === "string") parameters[name] = [earlier, value];
    else earlier.push(value);
  }
  return parameters;
}

/** Reads `multipart/form-data` with at most one file. */
export async function parseUpload(
  body: Buffer,
  contentType: string,
): Promise<{ fields: Parameters; file: Buffer | undefined }> {
  const { Busboy } = await import("@fastify/busboy");
  const fields: Parameters = Object.create(null);
  let chunks: Buffer[] | undefined;
  await new Promise((resolve, reject) => {
    // By default a long field would be cut short without an error.
    const limits = { files: 1, parts: HTTP_LIMITS.parameters, fieldSize: body.length };
    const parser = new Busboy({ headers: { "content-type": contentType }, limits });
    parser.on("field", (name, value) => {
      fields[name] = value;
    });
    parser.on("file", (_name, stream) => {
      chunks = [];
      stream.on("data", (chunk: Buffer) => chunks?.push(chunk)).on("error", reject);
    });
    parser.on("filesLimit", () => reject(new Error("it holds more than one file")));
    parser.on("partsLimit", () => reject(new Error(`it has more than ${limits.parts} parts`)));
    parser.on("error", reject).on("finish", () => resolve(undefined));
    parser.end(body);
  }).catch(({ message }: Error) => {
    throw new ServerError("invalid", `the upload cannot be read: ${message}`);
  });
  return { fields, file: chunks && Buffer.concat(chunks) };
}
