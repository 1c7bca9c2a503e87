import { checkReadiness, readMetrics, readServerState } from "../../operations/monitoring.js";
import type { Call } from "./call.js";
import { openApiDocument } from "./openapi.js";
import { JSON_TEXT, Reply } from "./reply.js";
import { type Route, under } from "./route.js";

const HEALTH = ["/v1/console/health", "/v2/console/health", "/v3/admin/core/state"];

/** Anyone may ask for it, so all share the same bytes, however many replies wait unread. */
let openApi: Reply | undefined;

/** Every value is text or null, as in Nacos. */
async function serverState(call: Call): Promise<object> {
  const { version, memberCount } = await call.run(readServerState);
  const { port, auth } = call.site.settings;
  const mode = memberCount === 1 ? "standalone" : "cluster";
  return {
    product: "Muster",
    version,
    startup_mode: mode,
    standalone_mode: mode,
    function_mode: null,
    server_port: String(port),
    auth_enabled: String(auth === "on"),
    login_page_enabled: String(auth === "on"),
    auth_admin_request: "false",
    auth_system_type: "nacos",
  };
}

const ROUTES: Route[] = [
  {
    at: under(HEALTH, "GET", "/liveness"),
    summary: "Answer while the node runs",
    serve: ({ version }) => (version === 1 ? "OK" : "ok"),
  },
  {
    at: under(HEALTH, "GET", "/readiness"),
    summary: "Answer 200 once the node has caught up, and 503 before",
    serve: (call) => call.run(checkReadiness).then(() => (call.version === 1 ? "OK" : "ok")),
  },
  {
    at: ["GET /v1/cs/health"],
    summary: "Readiness, as the word `UP`",
    serve: (call) => call.run(checkReadiness).then(() => "UP"),
  },
  {
    at: ["GET /actuator/health", "GET /v1/ns/health/server"],
    summary: "Readiness, as JSON",
    serve: (call) => call.run(checkReadiness).then(() => ({ status: "UP" })),
  },
  {
    at: ["GET /v1/console/server/state", "GET /v3/admin/core/state"],
    summary: "Report the version and mode",
    serve: serverState,
  },
  {
    at: ["GET /actuator/prometheus"],
    summary: "Read the node's metrics",
    serve: async (call) => new Reply("text/plain; version=0.0.4; charset=utf-8", await call.run(readMetrics)),
  },
  {
    at: ["GET /openapi.json"],
    summary: "Describe this API in OpenAPI 3.1",
    async serve(call) {
      const { endpoints, settings } = call.site;
      const { version } = await call.run(readServerState);
      openApi ??= new Reply(
        JSON_TEXT,
        Buffer.from(JSON.stringify(openApiDocument(endpoints, settings.contextPath, version))),
      );
      return openApi;
    },
  },
];

/** Load balancers and monitoring have no login, and none of these shows a name that a user chose. */
export const SERVER_ROUTES = ROUTES.map((route): Route => ({ ...route, open: true }));
