import { ServerError } from "../../base/errors.js";
import type { Route } from "./route.js";

function unserved(reason: string, at: string[]): Route {
  return {
    at,
    summary: reason,
    unserved: true,
    serve(): never {
      throw new ServerError("unsupported", `Muster does not serve this route. ${reason}.`);
    },
  };
}

/** The routes of Nacos that have no counterpart. Each says why, and never answers as if it had done something. */
export const UNSERVED_ROUTES: Route[] = [
  unserved("Only Nacos nodes call it on each other, and Muster's nodes have their own protocol", [
    "GET /v1/cs/communication/configWatchers",
    "GET /v1/cs/communication/watcherConfigs",
    "GET /v1/ns/instance/statuses",
    "GET /v2/ns/instance/statuses/{key}",
    "POST /v1/core/cluster/report",
    "GET /v1/ns/operator/distro/client",
    "GET /v3/admin/ns/client/distro",
  ]),
  unserved("There is no database, and no dump of one on disk", [
    "POST /v1/cs/ops/localCache",
    "GET /v1/cs/ops/derby",
    "POST /v1/cs/ops/data/removal",
    "POST /v3/admin/cs/ops/localCache",
    "GET /v3/admin/cs/ops/derby",
    "POST /v3/admin/cs/ops/derby/import",
  ]),
  unserved("Groups and namespaces have no quotas", [
    "GET /v1/cs/capacity",
    "POST /v1/cs/capacity",
    "GET /v3/admin/cs/capacity",
    "POST /v3/admin/cs/capacity",
  ]),
  unserved("The server does not read clients' caches; the listener routes show the MD5 that each holds", [
    "GET /v1/cs/metrics/cluster",
    "GET /v1/cs/metrics/current",
    "GET /v3/admin/cs/metrics/cluster",
    "GET /v3/admin/cs/metrics/ip",
  ]),
  unserved("There is one log, whose level is set by --log-level or PUT /v3/muster/log-level", [
    "PUT /v1/cs/ops/log",
    "PUT /v1/ns/operator/log",
    "PUT /v1/core/ops/log",
    "PUT /v2/core/ops/log",
    "PUT /v3/admin/cs/ops/log",
    "PUT /v3/admin/ns/ops/log",
    "PUT /v3/admin/core/ops/log",
  ]),
  unserved("It drives JRaft or its id generator, which Muster does not use", [
    "POST /v1/core/ops/raft",
    "GET /v1/core/ops/idInfo",
    "POST /v2/core/ops/raft",
    "GET /v2/core/ops/ids",
    "POST /v3/admin/core/ops/raft",
    "GET /v3/admin/core/ops/ids",
  ]),
  unserved("Membership is kept in the Raft log, and changes one member at a time", [
    "POST /v1/core/cluster/switch/lookup",
    "POST /v1/core/cluster/server/leave",
    "PUT /v2/core/cluster/node/list",
    "PUT /v2/core/cluster/lookup",
    "DELETE /v2/core/cluster/nodes",
    "PUT /v3/admin/core/cluster/node/list",
    "PUT /v3/admin/core/cluster/lookup",
  ]),
  unserved("Connections are not moved through this API; /actuator/prometheus counts them", [
    "GET /v2/core/loader/current",
    "GET /v2/core/loader/cluster",
    "GET /v2/core/loader/reloadCurrent",
    "GET /v2/core/loader/reloadClient",
    "GET /v2/core/loader/smartReloadCluster",
    "GET /v3/admin/core/loader/current",
    "GET /v3/admin/core/loader/cluster",
    "POST /v3/admin/core/loader/reloadCurrent",
    "POST /v3/admin/core/loader/reloadClient",
    "POST /v3/admin/core/loader/smartReloadCluster",
  ]),
  unserved("Pushes are counted in /actuator/prometheus", ["GET /v1/ns/operator/push/state"]),
  unserved("Use /v1/ns/catalog/services", ["GET /v1/ns/service/names"]),
  unserved("Use /v1/cs/configs?show=all", ["GET /v1/cs/configs/catalog"]),
  unserved("Only Nacos's own console reads it", [
    "GET /v1/console/server/announcement",
    "GET /v1/console/server/guide",
  ]),
  unserved("There is no CMDB, as there are no label selectors", ["GET /v1/cmdb/ops/label"]),
  unserved("There is no MCP registry", [
    "GET /v3/admin/ai/mcp/list",
    "GET /v3/admin/ai/mcp",
    "POST /v3/admin/ai/mcp",
    "PUT /v3/admin/ai/mcp",
    "DELETE /v3/admin/ai/mcp",
  ]),
];
