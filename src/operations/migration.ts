import { z } from "zod";
import { ADMINISTER, BCRYPT_HASH, INSPECT } from "../model/access.js";
import { type ConfigItem, configKey } from "../model/config.js";
import { accountName, commit, forAdministrators } from "./access-accounts.js";
import { configClaim, nameFields } from "./config-fields.js";
import { currentConfigs, describeAll } from "./config-state.js";
import { MAX_CONFIGS_PER_ENTRY } from "./config-writes.js";
import { flag, listOf } from "./fields.js";
import { operation } from "./operation.js";

/* What `muster migrate` needs beyond Nacos's API. */

/** Keeps the answer for a full batch to a few megabytes. */
const SMALL_CONTENT_BYTES = 32 * 1024;
/** Each step doubles the time for which one login holds the thread that checks passwords. Nacos uses 10. */
const BCRYPT_COSTS = { least: 4, most: 14 };

export interface DescribedConfig {
  main: ConfigItem;
  grays: ConfigItem[];
}

/** In the order asked for, with undefined for one that does not exist. Only small contents are ever included. */
export const describeConfigs = operation({
  name: "config.describe",
  input: z.object({
    configs: listOf(z.object(nameFields), MAX_CONFIGS_PER_ENTRY),
    withContent: flag,
  }),
  claims: ({ configs }) => configs.map((config) => configClaim("read", config)),
  async handle(input, _caller, services): Promise<(DescribedConfig | undefined)[]> {
    const configs = await currentConfigs(services);
    const items = await describeAll(configs, input.configs.map(configKey), false);
    const isSmall = (item: ConfigItem | undefined): item is ConfigItem =>
      input.withContent && item !== undefined && item.contentBytes <= SMALL_CONTENT_BYTES;
    const filled = (await describeAll(configs, items.filter(isSmall).map(configKey), true)).values();
    return Promise.all(
      items.map(async (item) => {
        const main = isSmall(item) ? filled.next().value : item;
        return (
          main && { main, grays: await configs.ask("grays", { key: configKey(main), contentOf: undefined }) }
        );
      }),
    );
  },
});

const hashedUser = z.object({
  username: accountName,
  passwordHash: z.string().refine((hash) => {
    const cost = Number(BCRYPT_HASH.exec(hash)?.[1]);
    return cost >= BCRYPT_COSTS.least && cost <= BCRYPT_COSTS.most;
  }, `must be a bcrypt hash with a cost from ${BCRYPT_COSTS.least} to ${BCRYPT_COSTS.most}`),
});

/** So that a migration can be checked without any hash ever leaving the node. */
export const compareUser = forAdministrators(
  INSPECT,
  "user.compare",
  hashedUser,
  async (input, { access }) => {
    const user = (await access.directory.current()).users.get(input.username);
    if (!user) return "missing";
    return user.passwordHash === input.passwordHash ? "same" : "differs";
  },
);

export const importUser = forAdministrators(
  ADMINISTER,
  "user.import",
  hashedUser.extend({ replace: flag }),
  ({ replace, ...user }, services) =>
    commit(services, { type: replace ? "set-password" : "create-user", ...user }),
);
