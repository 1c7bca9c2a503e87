import { ServerError } from "../base/errors.js";
import { findConfigs } from "./config-catalog.js";
import { configClaim } from "./config-fields.js";
import { operation } from "./operation.js";

/** Leaving out one that the caller may not delete would pass for having deleted it. The refusal shows no name. */
export const findConfigsToRemove = operation({
  ...findConfigs,
  name: "config.find-to-remove",
  filter(items, allows) {
    const refused = items.find((item) => !allows(configClaim("write", item)));
    if (refused) throw new ServerError("denied", `not permitted to delete the config with id ${refused.id}`);
    return items;
  },
});
