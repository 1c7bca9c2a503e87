import { parse } from "fast-querystring";
import { ServerError } from "../../base/errors.js";
import { HTTP_LIMITS } from "./limits.js";

/** Has no prototype. A name that is given more than once has a list. */
export type Parameters = Record<string, string | string[] | undefined>;

export const NO_PARAMETERS: Parameters = Object.freeze(Object.create(null));

const ESCAPED_NON_ASCII = /(?:%[89a-f][\da-f])+/gi;

function hasTooManyPairs(text: string): boolean {
  let pairs = 1;
  for (let at = text.indexOf("&"); at >= 0; at = text.indexOf("&", at + 1)) {
    if (++pairs > HTTP_LIMITS.parameters) return true;
  }
  return false;
}

/** The parser would hand back the escapes of another encoding as they are, to be stored in place of the text. */
function requireUtf8(text: string): void {
  try {
    for (const [escapes] of text.matchAll(ESCAPED_NON_ASCII)) decodeURIComponent(escapes);
  } catch {
    throw new ServerError("invalid", "parameters must be encoded in UTF-8");
  }
}

/** Reads a query or a form. A value with a stray "%" is kept as sent, as the Go SDK does not escape its beats. */
export function parseForm(text: string): Parameters {
  if (text === "") return NO_PARAMETERS;
  if (text.length > HTTP_LIMITS.parameters && hasTooManyPairs(text)) {
    throw new ServerError("invalid", `a request may have at most ${HTTP_LIMITS.parameters} parameters`);
  }
  if (text.search(ESCAPED_NON_ASCII) >= 0) requireUtf8(text);
  return parse(text);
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
