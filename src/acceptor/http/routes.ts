import { AUTH_ROUTES } from "./auth-routes.js";
import { BACKUP_ROUTES } from "./backup-routes.js";
import { CATALOG_ROUTES } from "./catalog-routes.js";
import { CLIENT_ROUTES } from "./client-routes.js";
import { CLUSTER_ROUTES } from "./cluster-routes.js";
import { CONFIG_ADMIN_ROUTES } from "./config-admin-routes.js";
import { CONFIG_RELEASE_ROUTES } from "./config-release-routes.js";
import { CONFIG_ROUTES } from "./config-routes.js";
import { CONSOLE_ROUTES } from "./console-routes.js";
import { EVENT_ROUTES } from "./event-routes.js";
import { INCIDENT_ROUTES } from "./incident-routes.js";
import { INSTANCE_ROUTES } from "./instance-routes.js";
import { MIGRATION_ROUTES } from "./migration-routes.js";
import { NAMESPACE_ROUTES } from "./namespace-routes.js";
import { OPERATOR_ROUTES } from "./operator-routes.js";
import type { Route } from "./route.js";
import { SERVER_ROUTES } from "./server-routes.js";
import { SERVICE_ROUTES } from "./service-routes.js";
import { TRANSFER_ROUTES } from "./transfer-routes.js";
import { UNSERVED_ROUTES } from "./unserved-routes.js";

/** The whole HTTP API. The OpenAPI document and docs/routes.md are made from it. */
export const ROUTES: readonly Route[] = [
  ...INSTANCE_ROUTES,
  ...SERVICE_ROUTES,
  ...CATALOG_ROUTES,
  ...CLIENT_ROUTES,
  ...OPERATOR_ROUTES,
  ...CONFIG_ROUTES,
  ...CONFIG_ADMIN_ROUTES,
  ...CONFIG_RELEASE_ROUTES,
  ...TRANSFER_ROUTES,
  ...NAMESPACE_ROUTES,
  ...CLUSTER_ROUTES,
  ...BACKUP_ROUTES,
  ...EVENT_ROUTES,
  ...INCIDENT_ROUTES,
  ...AUTH_ROUTES,
  ...MIGRATION_ROUTES,
  ...CONSOLE_ROUTES,
  ...SERVER_ROUTES,
  ...UNSERVED_ROUTES,
];
