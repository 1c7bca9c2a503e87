export type ErrorCode =
  /** The request is malformed or past a limit. Sending it again cannot help. */
  | "invalid"
  | "not-found"
  /** The request is well formed but the current state refuses it. */
  | "conflict"
  | "denied"
  /** Nothing was done; the node is starting, stopping or without a leader. Safe to retry. */
  | "unavailable"
  /** Nothing was done; a queue or a rate limit is full. Safe to retry. */
  | "overloaded"
  /** A write may or may not take effect. A blind retry could undo a later write. */
  | "outcome-unknown"
  | "unsupported"
  /** The node cannot start as set up: a bad setting, a busy port, a damaged file. */
  | "cannot-start"
  | "internal";

/** An error as it crosses threads or nodes, where cloning would drop custom fields. */
export interface Failure {
  code: ErrorCode;
  message: string;
}

export type Outcome<Value> = { ok: true; value: Value } | { ok: false; failure: Failure };

/** For an outcome that another node has sent. */
export function isOutcome(data: unknown, isValue: (value: unknown) => boolean): boolean {
  const { ok, value, failure } = (data ?? {}) as {
    ok?: unknown;
    value?: unknown;
    failure?: Partial<Failure>;
  };
  if (ok === true) return isValue(value);
  return ok === false && typeof failure?.code === "string" && typeof failure.message === "string";
}

/** An expected failure. Any other exception inside an actor is a bug and stops the node. */
export class ServerError extends Error implements Failure {
  override readonly name = "ServerError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  static from(failure: Failure): ServerError {
    return new ServerError(failure.code, failure.message);
  }
}

const QUOTED_CHARACTERS = 80;

/** Users' text, made short and safe to put in a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text);
}
