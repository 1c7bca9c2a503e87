import { HTTP_LIMITS } from "./limits.js";
import type { ApiVersion } from "./route.js";

export const TEXT = "text/plain;charset=UTF-8";
export const JSON_TEXT = "application/json;charset=UTF-8";

/** The envelope of versions 2 and 3, up to its data. */
export const ENVELOPE_OPENING = '{"code":0,"message":"success","data":';

/** A little less than the limit, so that the client lets go first. */
const KEEP_ALIVE = `timeout=${HTTP_LIMITS.idleMs / 1000 - 2}`;

/** A whole response. It never changes, so one can answer many requests. */
export class Reply {
  /** Names and values in turn, which is the form that Node.js writes fastest. */
  readonly headers: string[];

  constructor(
    type: string,
    readonly body: string | Uint8Array,
    readonly status = 200,
    headers: readonly string[] = [],
  ) {
    // Without nosniff, a page of any origin could load a config as a script and read what it defines.
    this.headers = ["Content-Type", type, "X-Content-Type-Options", "nosniff", "Keep-Alive", KEEP_ALIVE];
    this.headers.push("Content-Length", String(Buffer.byteLength(body)), ...headers);
  }
}

/** JSON without an envelope, in any version. */
export function bare(value: unknown, status?: number): Reply {
  return new Reply(JSON_TEXT, JSON.stringify(value), status);
}

/** The envelope that some routes of version 1 have. */
export function restResult(data: unknown, message: string | null = null): Reply {
  return bare({ code: 200, message, data: data ?? null });
}

/** Most of version 1 answers bare, but the routes that were added later have an envelope. */
export function enveloped({ version }: { version: ApiVersion }, data: unknown): unknown {
  return version === 1 ? restResult(data) : data;
}

export function replyOf(result: unknown, version: ApiVersion): Reply {
  if (result instanceof Reply) return result;
  if (version > 1) return new Reply(JSON_TEXT, `${ENVELOPE_OPENING}${JSON.stringify(result ?? null)}}`);
  return typeof result === "string" ? new Reply(TEXT, result) : bare(result ?? null);
}
