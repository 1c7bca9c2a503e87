import { parseAddress } from "./address.js";
import { ClientError } from "./errors.js";
import { askHttp } from "./http.js";
import type { TlsOptions } from "./options.js";

export interface LoginOptions {
  username: string;
  password: string;
  tls?: TlsOptions | undefined;
  contextPath?: string | undefined;
  timeoutMs?: number;
  signal?: AbortSignal;
}

interface Token {
  text: string;
  issuedMs: number;
  lifeMs: number;
}

const RENEW_AFTER = 0.8;
/** Checking a password is slow on purpose, so a stream of refusals must not become a stream of logins. */
const BETWEEN_LOGINS_MS = 1000;

/** Nacos 2.5 tells of a wrong name with status 500, which must not pass for an outage. */
const UNKNOWN_USER = /^caused: User .* not found/;

function tokenIn(text: string): Token | undefined {
  try {
    const { accessToken, tokenTtl } = JSON.parse(text);
    if (typeof accessToken !== "string" || !(tokenTtl > 0)) return undefined;
    return { text: accessToken, issuedMs: Date.now(), lifeMs: tokenTtl * 1000 };
  } catch {
    return undefined;
  }
}

/** Holds one token for a whole cluster, and renews it before it expires. */
export class Login {
  readonly #options: LoginOptions;
  #token: Token | undefined;
  #attempt: Promise<string> | undefined;

  constructor(options: LoginOptions) {
    this.#options = options;
  }

  /** `address` is the node to ask if a login is due. */
  async token(address: string): Promise<string> {
    const token = this.#token;
    const ageMs = Date.now() - (token?.issuedMs ?? 0);
    if (!token || ageMs >= token.lifeMs) return this.#logIn(address);
    // Should this fail, the token is still good, and the next call tries again.
    if (ageMs > token.lifeMs * RENEW_AFTER) this.#logIn(address).catch(() => {});
    return token.text;
  }

  /** After a server refused this token. Returns whether the next one may be another. */
  doubt(text: string): boolean {
    if (this.#token?.text !== text) return true;
    if (Date.now() - this.#token.issuedMs < BETWEEN_LOGINS_MS) return false;
    this.#token = undefined;
    return true;
  }

  #logIn(address: string): Promise<string> {
    if (!this.#attempt) {
      const forget = (): void => {
        this.#attempt = undefined;
      };
      this.#attempt = this.#ask(address);
      this.#attempt.then(forget, () => setTimeout(forget, BETWEEN_LOGINS_MS).unref());
    }
    return this.#attempt;
  }

  async #ask(address: string): Promise<string> {
    const { username, password, tls, signal, contextPath = "/nacos", timeoutMs = 5000 } = this.#options;
    const { host, port } = parseAddress(address);
    const url = `${tls ? "https" : "http"}://${host}:${port}${contextPath.replace(/\/$/, "")}/v1/auth/login`;
    const { status, text } = await askHttp(url, { timeoutMs, tls, signal, form: { username, password } });
    const token = status === 200 ? tokenIn(text) : undefined;
    if (!token) {
      const code = (status >= 500 && !UNKNOWN_USER.test(text)) || status === 429 ? "unreachable" : "login";
      throw new ClientError(code, `${url} did not log ${username} in (${status}): ${text.slice(0, 200)}`);
    }
    this.#token = token;
    return token.text;
  }
}
