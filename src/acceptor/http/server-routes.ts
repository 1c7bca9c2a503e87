import { checkReadiness, readMetrics } from "../../operations/monitoring.js";
import { Reply } from "./reply.js";
import { type Route, under } from "./route.js";

const HEALTH = ["/v1/console/health", "/v2/console/health", "/v3/admin/core/state"];

export const SERVER_ROUTES: Route[] = [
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
    at: ["GET /v1/ns/operator/metrics"],
    summary: "Report the registry's status",
    serve: (call) => call.run(checkReadiness).then(() => ({ status: "UP" })),
  },
  {
    at: ["GET /actuator/prometheus"],
    summary: "Read the node's metrics",
    serve: async (call) => new Reply("text/plain; version=0.0.4; charset=utf-8", await call.run(readMetrics)),
  },
];
