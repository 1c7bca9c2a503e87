import type { ErrorCode } from "../../base/errors.js";
import type { ApiError } from "./api-errors.js";
import type { Call } from "./call.js";

/** Of Nacos's HTTP API. It decides the envelope, the shape of an error and the spelling of some parameters. */
export type ApiVersion = 1 | 2 | 3;

/** An HTTP status, and the code that goes in the envelope of versions 2 and 3. */
export type FailureCodes = readonly [status: number, error: ApiError];

/** Translates requests to operations and back. */
export interface Route {
  /**
   * Where it is served, below the context path: "GET /v1/cs/configs". An ending such as "?search=blur"
   * takes only requests with that parameter, and a segment such as "{name}" becomes a parameter.
   */
  at: readonly string[];
  summary: string;
  /** The names of its parameters, with spaces between. A request without one marked "*" is refused. */
  takes?: string | ((version: ApiVersion) => string);
  /** What it reads besides a form. */
  body?: "json" | "upload";
  maxBodyBytes?: number;
  /** Where Nacos tells a failure of this route differently from the rest. */
  failures?: Partial<Record<ErrorCode, FailureCodes>>;
  /** Reached without login. Every other route turns a stranger away before it reads a parameter. */
  open?: true;
  /** Set on a route that only refuses: its summary says why. */
  unserved?: true;
  /**
   * A `Reply` is sent as it is. Any other value goes in the envelope of versions 2 and 3; in version 1 a
   * string is sent as text and the rest as JSON.
   */
  serve(call: Call): unknown;
}

/** One of the places where a route is served. */
export interface Endpoint {
  readonly route: Route;
  readonly method: string;
  readonly path: string;
  readonly flag: readonly [name: string, value: string] | undefined;
  readonly version: ApiVersion;
  readonly parameters: readonly string[];
  readonly required: readonly string[];
}

export function versionOf(path: string): ApiVersion {
  if (path.startsWith("/v2/")) return 2;
  return path.startsWith("/v3/") ? 3 : 1;
}

export function endpointsOf(route: Route): Endpoint[] {
  return route.at.map((place) => {
    const [method, path, flag] = place.split(/[ ?]/) as [string, string, string?];
    const version = versionOf(path);
    const takes = typeof route.takes === "function" ? route.takes(version) : route.takes;
    const names = takes?.split(" ") ?? [];
    return {
      route,
      method,
      path,
      flag: flag?.split("=") as [string, string] | undefined,
      version,
      parameters: names.map((name) => name.replace("*", "")),
      required: names.filter((name) => name.endsWith("*")).map((name) => name.slice(0, -1)),
    };
  });
}

/** The same method and path below each of several prefixes. */
export function under(prefixes: readonly string[], method: string, path = ""): string[] {
  return prefixes.map((prefix) => `${method} ${prefix}${path}`);
}
