import { pack, unpack } from "msgpackr";
import { type Outcome, ServerError } from "../base/errors.js";

const MOST_MIB = 48;

/** In a buffer of its own: msgpackr's is shared, and would be cloned whole on the way to another thread. */
export function packCallData(data: unknown): Uint8Array {
  const bytes = pack(data);
  if (bytes.length > MOST_MIB * 2 ** 20)
    throw new ServerError("invalid", `a message between nodes may take at most ${MOST_MIB} MiB`);
  return new Uint8Array(bytes);
}

export function unpackCallData(bytes: Uint8Array): Outcome<unknown> {
  try {
    return { ok: true, value: unpack(bytes) };
  } catch {
    return { ok: false, failure: { code: "invalid", message: "a message between nodes cannot be decoded" } };
  }
}
