import { pack } from "msgpackr";
import { ServerError } from "../base/errors.js";

const MOST_MIB = 48;

/** In a buffer of its own: msgpackr's is shared, and would be cloned whole on the way to another thread. */
export function packCallData(data: unknown): Uint8Array {
  const bytes = pack(data);
  if (bytes.length > MOST_MIB * 2 ** 20)
    throw new ServerError("invalid", `a message between nodes may take at most ${MOST_MIB} MiB`);
  return new Uint8Array(bytes);
}
