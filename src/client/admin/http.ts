import { DEFAULT_HTTP_PORT } from "../../model/ports.js";

export interface AdminOptions {
  /** `host:port`, or a URL. A URL's path is the context path, which is otherwise `/nacos`. */
  address: string;
  /** Asked before each request, so that it can log in or renew a token. */
  accessToken?(): string | undefined | Promise<string | undefined>;
  /** With these, the client logs in at its first request, and again before its token ends. */
  username?: string | undefined;
  password?: string | undefined;
  /** For each request. By default 15 s, and 150 s for one that carries an archive. */
  timeoutMs?: number;
}

export interface Session {
  accessToken: string;
  /** In seconds. */
  tokenTtl: number;
  globalAdmin: boolean;
  username: string;
}

export function jsonBody(value: unknown): Blob {
  return new Blob([JSON.stringify(value)], { type: "application/json" });
}

export type Fields = Record<string, string | number | boolean | undefined>;

/** Longer than a node waits for a change of membership, so that its own reason arrives first. */
const DEFAULT_TIMEOUT_MS = 15_000;
/** Longer than a node works on an archive. */
const ARCHIVE_TIMEOUT_MS = 150_000;

/** The part of a token's time after which it is renewed, as in the Java SDK. */
const RENEW_AT = 0.9;

/** Nacos's codes for a missing resource, instance, service and namespace. */
const NOT_FOUND_CODES: unknown[] = [20_004, 21_003, 21_008, 22_001];
const CONFLICT_CODE = 20_005;

export class AdminError extends Error {
  override readonly name = "AdminError";
  /** The envelope's code. */
  code: unknown;

  static notFound(message: string): AdminError {
    return Object.assign(new AdminError(message, 404), { code: NOT_FOUND_CODES[0] });
  }

  constructor(
    message: string,
    /** The HTTP status. Undefined if no answer came, in which case a write may still have taken effect. */
    readonly status?: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** By the code, since the API answers some of these with status 400. */
  get isNotFound(): boolean {
    return NOT_FOUND_CODES.includes(this.code);
  }

  /** Somebody else changed or created it first. */
  get isConflict(): boolean {
    return this.code === CONFLICT_CODE;
  }

  get isUnanswered(): boolean {
    return this.status === undefined && this.cause !== undefined;
  }
}

/** For `catch`, where it is an answer that something does not exist. */
export function allowAbsence(error: unknown): undefined {
  if (!(error instanceof AdminError && error.isNotFound)) throw error;
}

/** With the context path, and no slash at its end. */
export function baseUrlOf(given: string): string {
  const address = given.trim();
  const isUrl = /^https?:\/\//i.test(address);
  const text = isUrl ? address : `http://${address}${/:\d+$/.test(address) ? "" : `:${DEFAULT_HTTP_PORT}`}`;
  if (!URL.canParse(text) || (!isUrl && address.includes("/"))) {
    throw new AdminError(`${JSON.stringify(address)} is neither host:port nor an http(s) URL`);
  }
  const { origin, pathname } = new URL(text);
  const hasPath = pathname !== "/" || address.endsWith("/");
  return origin + (hasPath ? pathname.replace(/\/$/, "") : "/nacos");
}

/** The server of a base URL, as an SDK is given it. */
export function sdkAddressOf({ protocol, hostname, port }: URL): string {
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

export function jsonIn(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

export function formOf(fields: Fields): URLSearchParams {
  const form = new URLSearchParams();
  for (const name in fields) if (fields[name] !== undefined) form.set(name, String(fields[name]));
  return form;
}

/** Speaks version 3 of the HTTP API. It uses only `fetch`, so it runs in a browser too. */
export class AdminHttp {
  private readonly baseUrl: string;
  private held: { token: Promise<string>; untilMs: number } | undefined;

  constructor(private readonly options: AdminOptions) {
    this.baseUrl = baseUrlOf(options.address);
  }

  /**
   * `place` is such as "GET /v3/muster/cluster". Resolves to the envelope's data. With a `body`, the fields
   * go in the query.
   */
  async call<Data>(place: string, fields: Fields = {}, body?: Blob | FormData): Promise<Data> {
    const usualMs = body instanceof FormData ? ARCHIVE_TIMEOUT_MS : DEFAULT_TIMEOUT_MS;
    const { status, content } = await this.send(place, fields, usualMs, await this.accessToken(), body);
    const text = await content.text();
    const { code, data } = jsonIn(text) ?? {};
    if (code === 0) return data as Data;
    throw this.refusal(status, text);
  }

  /** For a route that answers with a file. */
  async download(place: string, fields: Fields = {}): Promise<Blob> {
    const { status, content } = await this.send(place, fields, ARCHIVE_TIMEOUT_MS, await this.accessToken());
    if (status === 200) return content;
    throw this.refusal(status, await content.text());
  }

  async logIn(username: string, password: string): Promise<Session> {
    const fields = { username, password };
    const { status, content } = await this.send("POST /v3/auth/user/login", fields, DEFAULT_TIMEOUT_MS);
    const text = await content.text();
    const session = jsonIn(text) as Session | undefined;
    if (session?.accessToken) return session;
    throw this.refusal(status, text);
  }

  private async accessToken(): Promise<string | undefined> {
    const { username, password } = this.options;
    if (!username || !password) return this.options.accessToken?.();
    if (this.held && performance.now() < this.held.untilMs) return this.held.token;
    const held = {
      untilMs: Number.POSITIVE_INFINITY,
      token: this.logIn(username, password).then(
        ({ accessToken, tokenTtl }) => {
          held.untilMs = performance.now() + tokenTtl * 1000 * RENEW_AT;
          return accessToken;
        },
        (error: unknown): never => {
          held.untilMs = 0;
          throw error;
        },
      ),
    };
    this.held = held;
    return held.token;
  }

  private refusal(status: number, text: string): AdminError {
    if (status === 403) this.held = undefined;
    const { code, message, data } = jsonIn(text) ?? {};
    const reason = [data, message].find((value) => typeof value === "string");
    const error = new AdminError(
      reason ?? `${this.baseUrl} answered with status ${status}, and not as Muster does`,
      status,
    );
    return Object.assign(error, { code });
  }

  private async send(
    place: string,
    fields: Fields,
    defaultTimeoutMs: number,
    accessToken?: string,
    body?: Blob | FormData,
  ): Promise<{ status: number; content: Blob }> {
    const [method, path] = place.split(" ");
    const form = formOf(fields);
    const isForm = !body && (method === "POST" || method === "PUT");
    try {
      const response = await fetch(`${this.baseUrl}${path}${isForm || form.size === 0 ? "" : `?${form}`}`, {
        method,
        body: isForm ? form : body,
        headers: accessToken ? { accessToken } : {},
        // A redirect would carry the token to wherever it points.
        redirect: "error",
        signal: AbortSignal.timeout(this.options.timeoutMs ?? defaultTimeoutMs),
      });
      return { status: response.status, content: await response.blob() };
    } catch (cause) {
      const reason = ((cause as Error).cause as Error | undefined)?.message || (cause as Error).message;
      throw new AdminError(`no answer from ${this.baseUrl}: ${reason}`, undefined, { cause });
    }
  }
}
