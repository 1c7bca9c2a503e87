import { DEFAULT_HTTP_PORT } from "../../model/ports.js";

export interface AdminOptions {
  /** `host:port`, or a URL. A URL's path is the context path, which is otherwise `/nacos`. */
  address: string;
  /** Asked before each request, so that it can log in or renew a token. */
  accessToken?(): string | undefined | Promise<string | undefined>;
  /** For each request. */
  timeoutMs?: number;
}

export type Fields = Record<string, string | number | boolean | undefined>;

/** Longer than a node waits for a change of membership, so that its own reason arrives first. */
const DEFAULT_TIMEOUT_MS = 15_000;

export class AdminError extends Error {
  override readonly name = "AdminError";

  constructor(
    message: string,
    /** The HTTP status. Undefined if no answer came, in which case a write may still have taken effect. */
    readonly status?: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

function baseUrlOf(address: string): string {
  const isUrl = /^https?:\/\//i.test(address);
  const text = isUrl ? address : `http://${address}${/:\d+$/.test(address) ? "" : `:${DEFAULT_HTTP_PORT}`}`;
  if (!URL.canParse(text) || (!isUrl && address.includes("/"))) {
    throw new AdminError(`${JSON.stringify(address)} is neither host:port nor an http(s) URL`);
  }
  const { origin, pathname } = new URL(text);
  const hasPath = pathname !== "/" || address.endsWith("/");
  return origin + (hasPath ? pathname.replace(/\/$/, "") : "/nacos");
}

function envelopeIn(text: string): { code?: unknown; message?: unknown; data?: unknown } {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** Speaks version 3 of the HTTP API. It uses only `fetch`, so it runs in a browser too. */
export class AdminHttp {
  readonly baseUrl: string;

  constructor(private readonly options: AdminOptions) {
    this.baseUrl = baseUrlOf(options.address.trim());
  }

  /** `place` is such as "GET /v3/muster/cluster". Resolves to the envelope's data. */
  async call<Data>(place: string, fields: Fields = {}): Promise<Data> {
    const { status, text } = await this.send(place, fields);
    const { code, message, data } = envelopeIn(text);
    if (code === 0) return data as Data;
    const reason = [data, message].find((value) => typeof value === "string");
    throw new AdminError(
      reason ?? `${this.baseUrl} answered with status ${status}, and not as Muster does`,
      status,
    );
  }

  private async send(place: string, fields: Fields): Promise<{ status: number; text: string }> {
    const [method, path] = place.split(" ");
    const form = new URLSearchParams();
    for (const [name, value] of Object.entries(fields))
      if (value !== undefined) form.set(name, String(value));
    const hasBody = method === "POST" || method === "PUT";
    const accessToken = await this.options.accessToken?.();
    try {
      const response = await fetch(`${this.baseUrl}${path}${hasBody ? "" : `?${form}`}`, {
        method,
        body: hasBody ? form : undefined,
        headers: accessToken ? { accessToken } : {},
        // A redirect would carry the token to wherever it points.
        redirect: "error",
        signal: AbortSignal.timeout(this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS),
      });
      return { status: response.status, text: await response.text() };
    } catch (cause) {
      const reason = ((cause as Error).cause as Error | undefined)?.message || (cause as Error).message;
      throw new AdminError(`no answer from ${this.baseUrl}: ${reason}`, undefined, { cause });
    }
  }
}
