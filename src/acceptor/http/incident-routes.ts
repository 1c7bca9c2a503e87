import { disconnectClient, readLogLevels, setLogLevel, takeDiagnostics } from "../../operations/incidents.js";
import type { Route } from "./route.js";

const OURS = "/v3/muster";

export const INCIDENT_ROUTES: Route[] = [
  {
    at: [`GET ${OURS}/log-level`],
    summary: "Report each node's log level",
    serve: (call) => call.run(readLogLevels),
  },
  {
    at: [`PUT ${OURS}/log-level`],
    summary: "Set the log level of one node or all, for a time or until they restart",
    takes: "level* node forSeconds",
    serve: (call) =>
      call.run(setLogLevel, {
        level: call.text("level")?.toLowerCase(),
        node: call.text("node"),
        forSeconds: call.number("forSeconds"),
      }),
  },
  {
    at: [`DELETE ${OURS}/connections`],
    summary: "Close a client's connection, on whichever node has it",
    takes: "clientId* unlist",
    serve: (call) =>
      call.run(disconnectClient, { clientId: call.text("clientId"), unlist: call.boolean("unlist") }),
  },
  {
    at: [`GET ${OURS}/diagnostics`],
    summary: "Gather every node's settings, metrics, latest log lines and events, without secrets",
    serve: (call) => call.run(takeDiagnostics),
  },
];
