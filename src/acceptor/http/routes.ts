import { CATALOG_ROUTES } from "./catalog-routes.js";
import { CONFIG_ROUTES } from "./config-routes.js";
import { INSTANCE_ROUTES } from "./instance-routes.js";
import { NAMESPACE_ROUTES } from "./namespace-routes.js";
import type { Route } from "./route.js";
import { SERVER_ROUTES } from "./server-routes.js";
import { SERVICE_ROUTES } from "./service-routes.js";

/** The whole HTTP API. The OpenAPI document and docs/routes.md are made from it. */
export const ROUTES: readonly Route[] = [
  ...INSTANCE_ROUTES,
  ...SERVICE_ROUTES,
  ...CATALOG_ROUTES,
  ...CONFIG_ROUTES,
  ...NAMESPACE_ROUTES,
  ...SERVER_ROUTES,
];
