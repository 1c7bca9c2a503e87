import * as plain from "node:http";
import * as secure from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { AdminError, baseUrlOf, type Fields, formOf, jsonIn, sdkAddressOf } from "../client/admin/http.js";
import { ClientError } from "../client/errors.js";
import { Login } from "../client/login.js";

export interface SiteOptions {
  /** `host:port`, or a URL whose path is the context path. */
  address: string;
  username?: string | undefined;
  password?: string | undefined;
  /** Continues a refusal for want of login. */
  loginHint?: string;
  /** How often a request is repeated while the server is unavailable. */
  retries?: number;
}

export interface Product {
  name: "Muster" | "Nacos";
  version: string;
}

export interface Answer {
  status: number;
  text: string;
  headers: plain.IncomingHttpHeaders;
}

export interface Extras {
  headers?: Record<string, string>;
  /** Sent as the body, with the fields in the query. */
  json?: unknown;
  /** How long the server may stay silent. */
  timeoutMs?: number;
}

interface Page<Item> {
  totalCount: number;
  pageItems: Item[];
}

const TIMEOUT_MS = 10_000;
const LISTINGS = 5;
const FIRST_PAUSE_MS = 250;
/** Below what V8 can hold in one string. */
const ANSWER_BYTES = 500 * 2 ** 20;
/** Shorter than any server keeps an idle connection, so that none is reused just as it closes. */
const IDLE_MS = 4000;

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof AdminError && statuses.includes(error.status ?? 0);
}

/** The server's trouble, as against a verdict on one request. */
export function isUnavailable(error: unknown): boolean {
  return (error instanceof AdminError && error.isUnanswered) || hasStatus(error, 429, 502, 503, 504);
}

/**
 * One end of a migration: a Nacos of any version, or a Muster. The admin client speaks only version 3, which
 * Nacos had not before 3.0, and `fetch` costs several times as much for each of a migration's many requests.
 */
export class Site {
  readonly url: string;
  /** As an SDK is given it. */
  readonly address: string;
  readonly tls: true | undefined;
  readonly login: Login | undefined;
  readonly #agent: plain.Agent;
  #product: Product | undefined;

  constructor(readonly options: SiteOptions) {
    const { address, username, password } = options;
    this.url = baseUrlOf(address);
    const url = new URL(this.url);
    this.tls = url.protocol === "https:" || undefined;
    this.address = sdkAddressOf(url);
    this.#agent = new (this.tls ? secure : plain).Agent({ keepAlive: true, timeout: IDLE_MS });
    if (username && password)
      this.login = new Login({ username, password, tls: this.tls, contextPath: url.pathname });
  }

  get product(): Product {
    if (!this.#product) throw new AdminError(`no answer from ${this.url} yet`, 503);
    return this.#product;
  }

  get isMuster(): boolean {
    return this.product.name === "Muster";
  }

  /** Nacos 3 has turned off the administration routes of version 1, and has those of version 3, as Muster does. */
  get hasV3(): boolean {
    return this.isSince("3");
  }

  get isNacos3(): boolean {
    return this.hasV3 && !this.isMuster;
  }

  /** Muster counts as every version. */
  isSince(version: string): boolean {
    return this.isMuster || this.product.version.localeCompare(version, "en", { numeric: true }) >= 0;
  }

  async identify(): Promise<void> {
    // Without logging in, which at a wrong path would fail in a less telling way.
    const ask = (place: string): Promise<Answer> => this.#exchange(place, {}, {}, undefined);
    const answer = await ask("GET /v1/console/server/state");
    const state = jsonIn(answer.text);
    if (answer.status === 200 && state?.version !== undefined) {
      // Some builds of Nacos do not know their version. The routes of 2.0 are those of 1.x too.
      const version = /^\d/.test(String(state.version)) ? String(state.version) : "2";
      this.#product = { name: state.product === "Muster" ? "Muster" : "Nacos", version };
      return;
    }
    // Nacos 3 tells its state on the console's port only.
    const later = await ask("GET /v3/admin/core/namespace/list");
    const envelope = jsonIn(later.text);
    if (envelope?.code === 0 || (envelope && later.status === 403))
      this.#product = { name: "Nacos", version: "3" };
    else if (later.status === 403 || later.status >= 500) throw this.refusal(later);
    else
      throw new AdminError(
        `${this.url} is neither Nacos nor Muster: check the port and the context path`,
        404,
      );
  }

  /** Whatever the server answers. `place` is such as "GET /v1/cs/configs". */
  async send(place: string, fields: Fields = {}, extras: Extras = {}): Promise<Answer> {
    const token = await this.#token();
    const answer = await this.#exchange(place, fields, extras, token);
    if (answer.status !== 403 || !token || !this.login?.doubt(token)) return answer;
    return this.#exchange(place, fields, extras, await this.#token());
  }

  /** The JSON of a successful answer, out of its envelope if it has one. Undefined for any other text. */
  async call<Data>(place: string, fields?: Fields, extras?: Extras): Promise<Data> {
    for (let failures = 0; ; failures++) {
      try {
        return await this.#callOnce(place, fields, extras);
      } catch (error) {
        if (failures >= (this.options.retries ?? 0) || !isUnavailable(error)) throw error;
        await sleep(FIRST_PAUSE_MS * 2 ** failures);
      }
    }
  }

  async #callOnce<Data>(place: string, fields?: Fields, extras?: Extras): Promise<Data> {
    const answer = await this.send(place, fields, extras);
    const json = jsonIn(answer.text);
    if (answer.status !== 200 || answer.text === "false") throw this.refusal(answer);
    if (typeof json !== "object" || !("code" in json && "data" in json)) return json as Data;
    if (json.code !== 0 && json.code !== 200) throw this.refusal(answer);
    return json.data as Data;
  }

  /**
   * What `keep` makes of every item of a list in Nacos's form. Its pages are offsets in no fixed order, so a
   * deletion makes the next page skip an item. The list is then read again.
   */
  async list<Item, Key, Kept>(
    place: string,
    fields: Fields,
    pageSize: number,
    keep: (item: Item) => [Key, Kept],
  ): Promise<Map<Key, Kept>> {
    for (let listing = 0; listing < LISTINGS; listing++) {
      const kept = new Map<Key, Kept>();
      const totals: number[] = [];
      for (let pageNo = 1, count = 0; ; pageNo++) {
        const { totalCount, pageItems } = await this.page<Item>(place, fields, pageSize, pageNo);
        if (totalCount < (totals.at(-1) ?? 0)) break;
        totals.push(totalCount);
        for (const item of pageItems) kept.set(...keep(item));
        count += pageItems.length;
        if (count < totalCount && pageItems.length > 0) continue;
        if ((pageNo === 1 ? count : kept.size) >= (totals[0] as number)) return kept;
        break;
      }
    }
    throw new AdminError(`${this.url} left items out of ${place} ${LISTINGS} times running`, 200);
  }

  async page<Item>(place: string, fields: Fields, pageSize: number, pageNo: number): Promise<Page<Item>> {
    const page = await this.call<Page<Item> | undefined>(
      place,
      { ...fields, pageNo, pageSize },
      { timeoutMs: 12 * TIMEOUT_MS },
    );
    // Nacos on Derby answers a page past the end with nothing.
    if (!page && pageNo > 1) return { totalCount: 0, pageItems: [] };
    if (!page?.pageItems) throw this.noList(place);
    return page;
  }

  noList(place: string): AdminError {
    return new AdminError(`${this.url} did not answer ${place} with a list`, 200);
  }

  refusal({ status, text }: Answer): AdminError {
    const { code, data, message } = jsonIn(text) ?? {};
    const reason = [data, message, text].find((value) => typeof value === "string") as string;
    const hint = status === 403 && this.options.loginHint ? ` (${this.options.loginHint})` : "";
    const error = new AdminError(
      `${this.url} answered ${status}: ${reason.trim().slice(0, 300)}${hint}`,
      status,
    );
    return Object.assign(error, { code });
  }

  /** Requests under way fail. */
  close(): void {
    this.#agent.destroy();
  }

  async #token(): Promise<string | undefined> {
    try {
      return await this.login?.token(this.address);
    } catch (cause) {
      const isRefused = cause instanceof ClientError && cause.code === "login";
      throw new AdminError((cause as Error).message, isRefused ? 403 : undefined, { cause });
    }
  }

  #exchange(place: string, fields: Fields, extras: Extras, token: string | undefined): Promise<Answer> {
    const [method, path] = place.split(" ");
    const form = formOf(fields);
    const isForm = (method === "POST" || method === "PUT") && extras.json === undefined;
    const body = isForm ? String(form) : JSON.stringify(extras.json);
    const headers = { ...extras.headers };
    if (token) headers.authorization = `Bearer ${token}`;
    if (body)
      headers["content-type"] = `application/${isForm ? "x-www-form-urlencoded" : "json"};charset=UTF-8`;
    const options = { method, headers, agent: this.#agent, timeout: extras.timeoutMs ?? TIMEOUT_MS };

    return new Promise((resolve, reject) => {
      const fail = (cause: Error): void =>
        reject(new AdminError(`no answer from ${this.url}: ${cause.message}`, undefined, { cause }));
      const request = (this.tls ? secure : plain).request(
        `${this.url}${path}${isForm ? "" : `?${form}`}`,
        options,
      );
      request.on("error", fail).on("timeout", () => request.destroy(new Error("timed out")));
      request.end(body).on("response", (response) => {
        const pieces: Buffer[] = [];
        let bytes = 0;
        response.on("error", fail).on("data", (piece: Buffer) => {
          bytes += piece.length;
          if (bytes > ANSWER_BYTES) request.destroy(new Error("the answer is too long"));
          else pieces.push(piece);
        });
        response.on("end", () =>
          resolve({
            status: response.statusCode as number,
            text: Buffer.concat(pieces).toString(),
            headers: response.headers,
          }),
        );
      });
    });
  }
}
