import { DELTAS } from "../../wire/delta.js";
import { LANE } from "../../wire/lane.js";
import { CONFIG_ROUTES } from "./config-routes.js";
import { FUZZY_ROUTES } from "./fuzzy-routes.js";
import { LOCK_ROUTES } from "./lock-routes.js";
import { NAMING_ABILITIES, NAMING_ROUTES } from "./naming-routes.js";
import type { Route } from "./route.js";

/** Every request type that needs a connection which has set up. */
export const ROUTES: ReadonlyMap<string, Route> = new Map(
  Object.entries({
    HealthCheckRequest: { replyType: "HealthCheckResponse", serve: async (): Promise<object> => ({}) },
    ...NAMING_ROUTES,
    ...CONFIG_ROUTES,
    ...FUZZY_ROUTES,
    ...LOCK_ROUTES,
  }),
);

/** Told to SDKs at setup. Without an ability they use another way, or fail before sending. */
export const ABILITIES: Record<string, boolean> = {
  ...NAMING_ABILITIES,
  fuzzyWatch: true,
  lock: true,
  [LANE.ability]: true,
  [DELTAS.ability]: true,
};
