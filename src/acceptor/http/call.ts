import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { LIMITS } from "../../base/limits.js";
import { type Caller, callerIp } from "../../operations/caller.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import type { Operation } from "../../operations/operation.js";
import { parseJson } from "../../wire/json-body.js";
import type { TrustedProxies } from "./access-proxies.js";
import { badParameter } from "./failures.js";
import { firstValue, type Parameters } from "./form.js";
import type { HeldRequests } from "./held-requests.js";
import { HTTP_LIMITS } from "./limits.js";
import type { ApiVersion, Endpoint } from "./route.js";

export interface HttpSettings {
  contextPath: string;
  allowedHosts: readonly string[];
  trustedProxies: readonly string[];
  auth: string;
  advertise: string;
  port: number;
  maxBytesInFlight: number;
}

/** What all the calls of one acceptor share. */
export interface Site {
  readonly dispatcher: Dispatcher;
  readonly settings: HttpSettings;
  readonly endpoints: readonly Endpoint[];
  readonly heldRequests: HeldRequests;
  readonly proxies: TrustedProxies | undefined;
}

const TRUE = /^(?:true|yes|on|1)$/i;
const FALSE = /^(?:false|no|off|0)$/i;

/** One HTTP request. Its query and its form are one set of parameters, and the query wins a clash. */
export class Call implements Caller {
  readonly ip: string;
  readonly headers: IncomingHttpHeaders;
  query: Parameters = [];
  form: Parameters = [];
  /** A JSON body, or the file of an upload. */
  body: Buffer | undefined;
  bytes = 0;
  endpoint: Endpoint | undefined;

  constructor(
    readonly site: Site,
    /** Below the context path. */
    readonly path: string,
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
  ) {
    const peer = callerIp(request.socket);
    this.ip = site.proxies?.callerOf(peer, request.headers["x-forwarded-for"]) ?? peer;
    this.headers = request.headers;
  }

  get line(): object {
    return this.request.socket;
  }

  get version(): ApiVersion {
    return (this.endpoint as Endpoint).version;
  }

  run<Input, Output>(operation: Operation<Input, Output>, input?: unknown): Promise<Output> {
    return this.site.dispatcher.run(operation, input, this, this.bytes);
  }

  /** Exactly as sent. */
  parameter(name: string): string | undefined {
    return firstValue(this.query, name) ?? firstValue(this.form, name);
  }

  /** Trimmed, and undefined if blank. */
  text(name: string): string | undefined {
    return this.parameter(name)?.trim() || undefined;
  }

  /** From a list with commas, a repeated parameter or both. */
  list(name: string): string[] {
    const { listItems } = HTTP_LIMITS;
    const source = firstValue(this.query, name) === undefined ? this.form : this.query;
    const given = source.filter((_value, at) => at % 2 === 1 && source[at - 1] === name);
    const items = given.join(",").split(",", listItems + 1);
    if (items.length > listItems) throw badParameter(name, `has more than ${listItems} items`);
    return items.map((item) => item.trim()).filter(Boolean);
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const value = Number(text);
    if (!Number.isFinite(value)) throw badParameter(name, "must be a number");
    return value;
  }

  boolean(name: string): boolean | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (TRUE.test(text)) return true;
    if (FALSE.test(text)) return false;
    throw badParameter(name, "must be true or false");
  }

  json(name: string): unknown {
    const text = this.text(name);
    try {
      return text && parseJson(text);
    } catch {
      throw badParameter(name, `must be JSON that nests at most ${LIMITS.jsonDepth} levels`);
    }
  }

  /** The name must be in lower case. */
  header(name: string): string | undefined {
    return this.headers[name] as string | undefined;
  }
}
