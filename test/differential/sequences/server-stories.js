import { http } from "./steps.js";

const NAMING_OPERATIONS = {
  1: ["/v1/ns/operator", "/v1/ns/ops"],
  2: ["/v2/ns/operator", "/v2/ns/ops"],
  3: ["/v3/admin/ns/ops"],
};

/** Their replies are compared whole. */
const FIXED = {
  1: [
    "/v1/console/health/liveness",
    "/v1/console/health/readiness",
    "/v1/cs/health",
    "/v1/core/cluster/health",
    "/v1/ns/health/checkers",
    "/v1/ns/service/selector/types",
    "/actuator/health",
    "/v1/ns/no-such-route",
    "/v1/no-such-route",
  ],
  2: ["/v2/console/health/liveness", "/v2/console/health/readiness", "/v2/core/cluster/node/self/health"],
  3: [
    "/v3/admin/core/state/liveness",
    "/v3/admin/core/state/readiness",
    "/v3/admin/ns/health/checkers",
    "/v3/admin/ns/service/selector/types",
  ],
};

/** These describe the server, so only the types of their values are compared. */
const DESCRIPTIONS = {
  1: ["/v1/console/server/state", "/v1/core/cluster/nodes", "/v1/core/cluster/self", "/v1/ns/health/server"],
  2: ["/v2/core/cluster/node/list", "/v2/core/cluster/node/self"],
  3: ["/v3/admin/core/state", "/v3/admin/core/cluster/node/list", "/v3/admin/core/cluster/node/self"],
};

export const SERVER_STORIES = {
  "the server": (version) => [
    ...FIXED[version].map((path) => http(`GET ${path}`)),
    ...DESCRIPTIONS[version].map((path) => http(`GET ${path}`, {}, { keep: "types" })),
    ...NAMING_OPERATIONS[version].flatMap((prefix) => [
      http(`GET ${prefix}/metrics`),
      http(`GET ${prefix}/metrics`, { onlyStatus: false }, { keep: "types" }),
      http(`PUT ${prefix}/switches`, { entry: "pushEnabled", value: true }),
      http(`PUT ${prefix}/switches`, { entry: "noSuchSwitch", value: true }),
      http(`GET ${prefix}/switches`),
    ]),
  ],
};
