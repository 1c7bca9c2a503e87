import { listServiceNames } from "../../operations/discovery.js";
import { setCluster } from "../../operations/health-checks.js";
import {
  createService,
  deleteService,
  describeService,
  updateService,
} from "../../operations/service-settings.js";
import { isJsonObject, type JsonObject } from "../../wire/json-body.js";
import type { Call } from "./call.js";
import { badParameter } from "./failures.js";
import { metadataIn, NAMING, SERVICE, serviceIn } from "./naming-parameters.js";
import { serviceShape } from "./naming-shapes.js";
import { pageIn } from "./pages.js";
import { enveloped } from "./reply.js";
import { type Route, under } from "./route.js";

const V2_PAGE_SIZE = 20;

/** Ignoring a label selector would send traffic to instances that the operator meant to keep it from. */
function refuseSelector(call: Call): void {
  const selector = call.json("selector") ?? {};
  if (isJsonObject(selector) && (selector.type ?? "none") === "none") return;
  throw badParameter("selector", 'must be {"type":"none"}: label selectors are not supported', "selector");
}

function settingsIn(call: Call): JsonObject {
  refuseSelector(call);
  return {
    ...serviceIn(call),
    protectThreshold: call.number("protectThreshold"),
    metadata: metadataIn(call),
  };
}

export const SERVICE_ROUTES: Route[] = [
  {
    at: under(NAMING, "POST", "/service"),
    summary: "Create a service",
    takes: `${SERVICE} protectThreshold metadata selector ephemeral`,
    failures: { conflict: [400, "serviceExists"] },
    serve: (call) =>
      call.run(createService, { ...settingsIn(call), ephemeral: call.boolean("ephemeral") }).then(() => "ok"),
  },
  {
    at: under(NAMING, "PUT", "/service"),
    summary: "Change a service's protection threshold or metadata",
    takes: `${SERVICE} protectThreshold metadata selector`,
    failures: { "not-found": [400, "noService"] },
    async serve(call) {
      const { metadata: json, ...rest } = settingsIn(call);
      await call.run(updateService, { ...rest, metadata: json && { json } });
      return "ok";
    },
  },
  {
    at: under(NAMING, "DELETE", "/service"),
    summary: "Delete a service that has no instances",
    takes: SERVICE,
    failures: { "not-found": [400, "noService"], conflict: [400, "serviceInUse"] },
    serve: (call) => call.run(deleteService, serviceIn(call)).then(() => "ok"),
  },
  {
    at: under(NAMING, "GET", "/service"),
    summary: "Describe a service",
    takes: SERVICE,
    failures: { "not-found": [400, "noService"] },
    serve: async (call) => serviceShape(await call.run(describeService, serviceIn(call)), call.version),
  },
  {
    at: ["GET /v1/ns/service/list", "GET /v2/ns/service/list"],
    summary: "List the names of a group's services",
    takes: (version) => `namespaceId groupName ${version === 1 ? "pageNo* pageSize*" : "pageNo pageSize"}`,
    async serve(call) {
      const { count, names } = await call.run(listServiceNames, {
        ...serviceIn(call),
        ...pageIn(call, V2_PAGE_SIZE),
      });
      return call.version === 1 ? { count, doms: names } : { count, services: names };
    },
  },
  {
    at: ["PUT /v1/ns/cluster", "PUT /v3/admin/ns/cluster"],
    summary: "Set a cluster's health check and metadata",
    takes: `${SERVICE} clusterName* checkPort* useInstancePort4Check* healthChecker* metadata`,
    failures: { "not-found": [400, "noService"] },
    async serve(call) {
      await call.run(setCluster, {
        ...serviceIn(call),
        clusterName: call.text("clusterName"),
        checkPort: call.number("checkPort"),
        useInstancePort4Check: call.boolean("useInstancePort4Check"),
        healthChecker: call.json("healthChecker"),
        metadata: metadataIn(call),
      });
      return "ok";
    },
  },
  {
    at: ["GET /v1/ns/health/checkers", "GET /v3/admin/ns/health/checkers"],
    summary: "List the types of health check",
    serve: () => ({
      TCP: {},
      HTTP: { path: "", headers: "", expectedResponseCode: 200 },
      MYSQL: { user: null, pwd: null, cmd: null },
      NONE: {},
    }),
  },
  {
    at: ["GET /v1/ns/service/selector/types", "GET /v3/admin/ns/service/selector/types"],
    summary: "List the types of selector",
    serve: (call) => enveloped(call, ["none"]),
  },
];
