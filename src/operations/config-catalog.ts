import { z } from "zod";
import { quote, ServerError } from "../base/errors.js";
import { ADMINISTER, type Claim, INSPECT, listing } from "../model/access.js";
import {
  type ConfigFilter,
  type ConfigItem,
  type ConfigListening,
  configKey,
  grayName,
} from "../model/config.js";
import { canonicalNamespace } from "../model/namespace.js";
import type { ListenerFilter } from "../runtime/protocols/config.js";
import {
  commaList,
  configClaim,
  configNamespace,
  configType,
  grayVersionName,
  nameFields,
  onConfig,
  pageFields,
  pageSizeUpTo,
  rangeOf,
  recordId,
} from "./config-fields.js";
import { currentConfigs, describeAll, propose } from "./config-state.js";
import { flag, listOf, nothing, plainName, text, unsetAs, wholeNumber } from "./fields.js";
import { gather, type NodeQuestion } from "./node-questions.js";
import { operation } from "./operation.js";

/* What people ask about configs. Every answer is current, and says what is stored whoever asks. */

/** Backup scripts ask for one huge page. */
const MAX_SEARCH_PAGE_SIZE = 10_000;
const MAX_IDS = 10_000;
const MAX_FILTER_ITEMS = 20;

const optional = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  unsetAs(schema, undefined);

export const filterFields = {
  namespace: configNamespace,
  group: optional(text(128)),
  dataId: optional(text(256)),
  wildcards: flag,
  appName: optional(text(128)),
  tags: optional(commaList(text(64), MAX_FILTER_ITEMS)),
  types: optional(commaList(text(32), MAX_FILTER_ITEMS).transform((types) => types.map(configType))),
  content: optional(text(1024)),
};

/** The search itself must be given the caller's grants: a count alone would tell what a content holds. */
export function onAllMatches({ namespace }: ConfigFilter): Claim[] {
  return [listing("config", namespace)];
}

export function present(items: (ConfigItem | undefined)[]): ConfigItem[] {
  return items.filter((item) => item !== undefined);
}

/** Ordered by group and then data id. `pageSize` in the answer is the one used. */
export const searchConfigs = operation({
  name: "config.search",
  input: z.object({
    ...filterFields,
    ...pageFields,
    pageSize: pageSizeUpTo(MAX_SEARCH_PAGE_SIZE),
    countTo: optional(wholeNumber(1, Number.MAX_SAFE_INTEGER)),
    withContent: flag,
  }),
  claims: onAllMatches,
  async handle({ pageNo, pageSize, countTo, withContent, ...filter }, _caller, services, { grants }) {
    const configs = await currentConfigs(services);
    const { totalCount, items } = await configs.ask("search", {
      filter: { ...filter, grants },
      range: rangeOf({ pageNo, pageSize }),
      countTo,
    });
    return { totalCount, pageNo, pageSize, items: present(await describeAll(configs, items, withContent)) };
  },
});

/** The main version with its content and details, or undefined. */
export const getConfig = operation({
  name: "config.get",
  input: z.object(nameFields),
  claims: onConfig("read"),
  handle: async (name, _caller, services) =>
    (await describeAll(await currentConfigs(services), [configKey(name)], true))[0],
});

/** Turns ids into names, for the operations that take names. Unknown ids are left out. */
export const findConfigs = operation({
  name: "config.find",
  input: z.object({ ids: listOf(recordId, MAX_IDS), withContent: flag }),
  claims: () => [],
  async handle({ ids, withContent }, _caller, services, allows) {
    const configs = await currentConfigs(services);
    const found = present(await describeAll(configs, ids, false));
    if (!withContent) return found;
    const readable = found.filter((item) => allows(configClaim("read", item))).map(({ id }) => id);
    return present(await describeAll(configs, readable, true));
  },
  filter: (items, allows) => items.filter((item) => allows(configClaim("read", item))),
});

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

/** In the order in which they are tried, without their contents. */
export const listGrays = operation({
  name: "config.grays",
  input: z.object(nameFields),
  claims: onConfig("read"),
  handle: async (name, _caller, services) =>
    (await currentConfigs(services)).ask("grays", { key: configKey(name), contentOf: undefined }),
});

/** One gray version with its content, or undefined. */
export const getGray = operation({
  name: "config.gray",
  input: z.object({ ...nameFields, gray: grayVersionName.min(1) }),
  claims: onConfig("read"),
  async handle(input, _caller, services) {
    const items = await (await currentConfigs(services)).ask("grays", {
      key: configKey(input),
      contentOf: input.gray,
    });
    return items.find(({ gray }) => gray && grayName(gray) === input.gray);
  },
});

/** Newest first, without contents. */
export const listHistory = operation({
  name: "config.history",
  input: z.object({ ...nameFields, ...pageFields }),
  claims: onConfig("read"),
  async handle(input, _caller, services) {
    const page = await (await currentConfigs(services)).ask("history", {
      key: configKey(input),
      range: rangeOf(input),
    });
    return { ...page, pageNo: input.pageNo, pageSize: input.pageSize };
  },
});

/** A revision with the contents before and after it. Without an id, the main version's newest. */
export const getRevision = operation({
  name: "config.revision",
  input: z.object({ ...nameFields, revisionId: optional(recordId) }),
  claims: onConfig("read"),
  async handle(input, _caller, services) {
    const revision = await (await currentConfigs(services)).ask("revision", {
      key: configKey(input),
      id: input.revisionId,
    });
    if (!revision) throw new ServerError("not-found", `config ${quote(input.dataId)} has no such revision`);
    return revision;
  },
});

export const getRetention = operation({
  name: "config.retention",
  input: nothing,
  claims: () => [INSPECT],
  handle: async (_input, _caller, services) => (await currentConfigs(services)).ask("retention", undefined),
});

const retentionLimit = optional(wholeNumber(0, Number.MAX_SAFE_INTEGER));

/** For the whole cluster. A limit that is not given stays. */
export const setRetention = operation({
  name: "config.set-retention",
  input: z.object({ maxAgeMs: retentionLimit, maxBytes: retentionLimit, maxBytesPerConfig: retentionLimit }),
  claims: () => [ADMINISTER],
  handle: (limits, _caller, services) => propose(services, "setRetention", limits),
});

export const CONFIG_LISTENERS: NodeQuestion<ListenerFilter, ConfigListening[]> = {
  name: "config-listeners",
  data: z.union([
    z.object({ key: z.string() }),
    z.object({ ip: z.string(), namespace: z.string().optional() }),
  ]),
  answer: (filter, { configs }) => configs.ask("listeners", filter),
};

/** Who listens to a config, and at which MD5. */
export const listListeners = operation({
  name: "config.listeners",
  input: z.object(nameFields),
  claims: onConfig("read"),
  handle: (name, _caller, services) => gather(services, CONFIG_LISTENERS, { key: configKey(name) }),
});

/** What the clients at an address listen to, in one namespace or, without one, in all. */
export const listListensOf = operation({
  name: "config.listens-of",
  input: z.object({ ip: text(128).min(1), namespace: plainName.transform(canonicalNamespace).optional() }),
  claims: () => [],
  handle: ({ ip, namespace }, _caller, services) => gather(services, CONFIG_LISTENERS, { ip, namespace }),
  filter: (listens, allows) => listens.filter((listen) => allows(configClaim("read", listen))),
});
