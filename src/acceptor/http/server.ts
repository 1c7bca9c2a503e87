import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { TlsOptions } from "node:tls";
import { quote } from "../../base/errors.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import { TrustedProxies } from "./access-proxies.js";
import { Call, type HttpSettings } from "./call.js";
import { isConsolePath, leadToConsole, serveConsole } from "./console-files.js";
import { HttpError } from "./failures.js";
import { HeldRequests } from "./held-requests.js";
import { HTTP_LIMITS } from "./limits.js";
import { endpointsOf } from "./route.js";
import { Router } from "./router.js";
import { ROUTES } from "./routes.js";

/** A client that takes us for a proxy puts this before the path. */
const ORIGIN = /^https?:\/\/[^/?]*/i;

function unescaped(text: string): string {
  try {
    return text.includes("%") ? decodeURIComponent(text) : text;
  } catch {
    throw new HttpError([400, "invalid"], "the path must be percent-encoded UTF-8");
  }
}

export function createHttpListener(
  dispatcher: Dispatcher,
  settings: HttpSettings,
  tls: TlsOptions | undefined,
): Server {
  const proxies =
    settings.trustedProxies.length > 0 ? new TrustedProxies(settings.trustedProxies) : undefined;
  const heldRequests = new HeldRequests(settings.maxBytesInFlight);
  const site = { dispatcher, settings, proxies, heldRequests, endpoints: ROUTES.flatMap(endpointsOf) };
  const router = new Router(site);
  const base = settings.contextPath === "/" ? "" : settings.contextPath;
  const prefix = `${base}/`;
  const templates = site.endpoints
    .filter(({ path }) => path.includes("{"))
    .map(({ path }) => ({ path, pattern: new RegExp(`^${path.replace(/\{(\w+)\}/g, "(?<$1>[^/]*)")}$`) }));

  /** `below` is what follows the context path, still escaped, as a segment may hold an escaped slash. */
  const route = (request: IncomingMessage, response: ServerResponse, below: string, query: string): void => {
    const template = templates.find(({ pattern }) => pattern.test(below));
    const segments = template && Object.entries(template.pattern.exec(below)?.groups ?? {}).flat();
    const path = template?.path ?? unescaped(below);
    if (isConsolePath(path)) serveConsole(request, response, path);
    else router.handle(new Call(site, path, request, response), query, segments?.map(unescaped));
  };
  const receive = (request: IncomingMessage, response: ServerResponse): void => {
    const sent = request.url as string;
    const url = sent[0] === "/" ? sent : sent.replace(ORIGIN, "");
    const queryAt = url.indexOf("?");
    const path = queryAt < 0 ? url : url.slice(0, queryAt);
    try {
      if (path.startsWith(prefix)) {
        route(request, response, path.slice(base.length), url.slice(path.length + 1));
      } else if (request.method === "GET" && (path === "/" || path === base)) {
        leadToConsole(response, path, base);
      } else {
        const message = `nothing is served at ${quote(path)}; the context path is ${settings.contextPath}`;
        throw new HttpError([404, "notFound"], message);
      }
    } catch (error) {
      router.fail(new Call(site, path, request, response), error);
    }
  };
  const options = {
    maxHeaderSize: HTTP_LIMITS.headerBytes,
    requestTimeout: HTTP_LIMITS.receiveMs,
  };
  return tls ? createTlsServer({ ...options, ...tls }, receive) : createServer(options, receive);
}
