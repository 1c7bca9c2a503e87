import {
  identifyCaller,
  readFigures,
  surveyAudience,
  surveyNamespaces,
  surveyService,
} from "../../operations/console-views.js";
import { editCluster } from "../../operations/health-checks.js";
import { updateService } from "../../operations/service-settings.js";
import { configAnd, configIn } from "./config-parameters.js";
import { SERVICE, serviceIn } from "./naming-parameters.js";
import { pageIn } from "./pages.js";
import type { Route } from "./route.js";

export const CONSOLE_ROUTES: Route[] = [
  {
    at: ["GET /v3/muster/identity"],
    summary: "Tell who the caller is and which permissions they hold",
    serve: (call) => call.run(identifyCaller),
  },
  {
    at: ["GET /v3/muster/namespaces"],
    summary: "List the namespaces that were created or are in use, with what they hold",
    serve: (call) => call.run(surveyNamespaces),
  },
  {
    at: ["GET /v3/muster/service"],
    summary: "Describe a service, count its instances by state and list a page of those that match",
    takes: `${SERVICE} search clusterName state pageNo pageSize`,
    serve: (call) =>
      call.run(surveyService, {
        ...serviceIn(call),
        ...pageIn(call),
        search: call.text("search"),
        clusterName: call.text("clusterName"),
        state: call.text("state"),
      }),
  },
  {
    at: ["PUT /v3/muster/service"],
    summary: "Change a service's protection threshold or some entries of its metadata, and leave the rest",
    takes: `${SERVICE} protectThreshold metadataPatch`,
    serve: (call) =>
      call
        .run(updateService, {
          ...serviceIn(call),
          protectThreshold: call.number("protectThreshold"),
          metadataPatch: call.json("metadataPatch"),
        })
        .then(() => "ok"),
  },
  {
    at: ["PUT /v3/muster/service/cluster"],
    summary: "Change a cluster's health check or some entries of its metadata, and leave the rest",
    takes: `${SERVICE} clusterName check metadataPatch`,
    serve: (call) =>
      call
        .run(editCluster, {
          ...serviceIn(call),
          clusterName: call.text("clusterName"),
          check: call.json("check"),
          metadataPatch: call.json("metadataPatch"),
        })
        .then(() => "ok"),
  },
  {
    at: ["GET /v3/muster/config/listeners"],
    summary: "Count a config's listeners by the version they hold, and list a page of them",
    takes: configAnd("pageNo pageSize"),
    serve: (call) => call.run(surveyAudience, { ...configIn(call), ...pageIn(call) }),
  },
  {
    at: ["GET /v3/muster/cluster/figures"],
    summary: "Read each node's counts of requests, pushes, connections, CPU time and memory",
    serve: (call) => call.run(readFigures),
  },
];
