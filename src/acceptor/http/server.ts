import type { Server } from "node:http";
import type { TlsOptions } from "node:tls";
import type { FastifyReply, FastifyRequest } from "fastify";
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

import fastify = require("fastify");

const METHODS_WITH_BODIES = ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const METHODS = ["GET", "HEAD", ...METHODS_WITH_BODIES];

/** Stands in for fastify's schema compilers, which each acceptor would otherwise load at start-up. */
function noSchemas(): never {
  throw new Error("routes have no schemas: operations check their own input");
}

export async function createHttpListener(
  dispatcher: Dispatcher,
  settings: HttpSettings,
  tls: TlsOptions | undefined,
): Promise<Server> {
  const proxies =
    settings.trustedProxies.length > 0 ? new TrustedProxies(settings.trustedProxies) : undefined;
  const heldRequests = new HeldRequests(settings.maxBytesInFlight);
  const site = { dispatcher, settings, proxies, heldRequests, endpoints: ROUTES.flatMap(endpointsOf) };
  const router = new Router(site);
  const base = settings.contextPath === "/" ? "" : settings.contextPath;
  const http = { maxHeaderSize: HTTP_LIMITS.headerBytes };
  const app = fastify({
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
    http,
    ...(tls && ({ https: { ...http, ...tls } } as object)),
    requestTimeout: HTTP_LIMITS.receiveMs,
    // The router reads the query, once it knows in which shape to tell a failure.
    routerOptions: { querystringParser: (text) => ({ text }), maxParamLength: HTTP_LIMITS.headerBytes },
  });
  // The router reads the body too, once it knows the route's limit.
  for (const method of METHODS_WITH_BODIES) app.addHttpMethod(method, { overrideExisting: true });

  const handle = (path: string, request: FastifyRequest, reply: FastifyReply, segments?: object): void =>
    router.handle(
      new Call(site, path, request.raw, reply.raw),
      (request.query as { text: string }).text,
      segments,
    );

  app.route<{ Params: { "*": string } }>({
    method: METHODS,
    url: `${base}/*`,
    handler(request, reply): void {
      const path = `/${request.params["*"]}`;
      if (isConsolePath(path)) serveConsole(request.raw, reply.raw, path);
      else handle(path, request, reply);
    },
  });
  for (const { method, path } of site.endpoints.filter(({ path }) => path.includes("{"))) {
    app.route({
      method,
      url: base + path.replace(/\{(\w+)\}/g, ":$1"),
      handler: (request, reply) => handle(path, request, reply, request.params as object),
    });
  }
  app.setNotFoundHandler(({ raw, url }, reply) => {
    const [path = ""] = url.split("?");
    const message = `nothing is served at ${quote(path)}; the context path is ${settings.contextPath}`;
    if (raw.method === "GET" && (path === "/" || path === base)) leadToConsole(reply.raw, path, base);
    else router.fail(new Call(site, path, raw, reply.raw), new HttpError([404, "notFound"], message));
  });
  await app.ready();
  return app.server;
}
