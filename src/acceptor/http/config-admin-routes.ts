import { ServerError } from "../../base/errors.js";
import type { ConfigItem, ConfigListening, RevisionWithContents } from "../../model/config.js";
import { canonicalNamespace } from "../../model/namespace.js";
import {
  findConfigsToRemove,
  getConfig,
  getGray,
  getRevision,
  listHistory,
  listListeners,
  listListensOf,
  searchConfigs,
} from "../../operations/config-catalog.js";
import { removeConfig, removeConfigs } from "../../operations/config-writes.js";
import type { Call } from "./call.js";
import { authorIn, configAnd, configIn, idsIn, SPELLING, shownNamespace } from "./config-parameters.js";
import { changeShape, detailShape, grayRuleOf, itemShape, revisionShape } from "./config-shapes.js";
import { sendLongList } from "./long-replies.js";
import { page, pageIn } from "./pages.js";
import { bare, enveloped, Reply, restResult, TEXT } from "./reply.js";
import { type Route, under } from "./route.js";

/* What consoles do with configs: search, details, beta versions, listeners and history. */

const V3 = "/v3/admin/cs/config";
const HISTORY = ["/v1/cs/history", "/v2/cs/history", "/v3/admin/cs/history"];
const NO_DETAILS = new Reply(TEXT, "");

function sendItems(call: Call, items: ConfigItem[], around?: (list: unknown) => unknown): Promise<void> {
  const shape = (item: ConfigItem): object => itemShape(item, call.version);
  return sendLongList(call, { items, shape, bytesOf: ({ content = "" }) => content.length, around });
}

async function search(call: Call, envelop = (result: object): unknown => result): Promise<void> {
  const names = SPELLING[call.version === 3 ? 3 : 1];
  const found = await call.run(searchConfigs, {
    namespace: call.text(names.namespace),
    group: call.text(names.group),
    dataId: call.text("dataId"),
    wildcards: call.text("search")?.toLowerCase() !== "accurate",
    appName: call.text("appName"),
    tags: call.text(names.configTags),
    types: call.text("types") ?? call.text("type"),
    content: call.text("config_detail") ?? call.text("configDetail"),
    withContent: call.version < 3,
    countTo: call.version === 3 ? call.number("countTo") : undefined,
    ...pageIn(call),
  });
  await sendItems(call, found.items, (pageItems) =>
    envelop({ ...page({ ...found, items: [] }, String), pageItems }),
  );
}

async function allOfNamespace(call: Call): Promise<ConfigItem[]> {
  const items: ConfigItem[] = [];
  for (let pageNo = 1; ; pageNo++) {
    const found = await call.run(searchConfigs, {
      namespace: configIn(call).namespace,
      pageNo,
      pageSize: 500,
    });
    items.push(...found.items);
    if (pageNo * found.pageSize >= found.totalCount) return items;
  }
}

function revisionOf(call: Call): Promise<RevisionWithContents> {
  return call.run(getRevision, { ...configIn(call), revisionId: call.number("nid") });
}

function listenersShape(
  call: Call,
  queryType: string,
  listens: ConfigListening[],
  keyOf: (listen: ConfigListening) => string,
): object {
  const md5s = Object.fromEntries(listens.map((listen) => [keyOf(listen), listen.md5]));
  // The misspelling is Nacos's.
  return call.version === 3
    ? { queryType, listenersStatus: md5s }
    : { collectStatus: 200, lisentersGroupkeyStatus: md5s };
}

export const CONFIG_ADMIN_ROUTES: Route[] = [
  {
    at: ["GET /v1/cs/configs?search=accurate", "GET /v1/cs/configs?search=blur"],
    summary: "Search configs; with `blur`, `*` stands for any text",
    takes: "tenant group dataId appName config_tags types config_detail pageNo pageSize",
    serve: search,
  },
  {
    at: ["GET /v2/cs/config/searchDetail"],
    summary: "Search configs, also by content",
    takes: "tenant group dataId appName config_tags types config_detail search pageNo pageSize",
    serve: (call) => search(call, bare),
  },
  {
    at: [`GET ${V3}/list`],
    summary: "Search configs, also by content",
    takes: "namespaceId groupName dataId appName configTags type configDetail search pageNo pageSize countTo",
    serve: search,
  },
  {
    at: ["GET /v1/cs/configs?show=all", `GET ${V3}`],
    summary: "Read a config with its details",
    takes: configAnd(),
    async serve(call) {
      const item = await call.run(getConfig, configIn(call));
      if (item) return detailShape(item, call.version);
      if (call.version === 1) return NO_DETAILS;
      const { namespace = "", group, dataId } = configIn(call);
      throw new ServerError(
        "not-found",
        `no such config: ${canonicalNamespace(namespace)}/${group}/${dataId}`,
      );
    },
  },
  {
    at: ["DELETE /v1/cs/configs?delType=ids", `DELETE ${V3}/batch`],
    summary: "Delete configs by id",
    takes: "ids*",
    async serve(call) {
      const configs = await call.run(findConfigsToRemove, { ids: idsIn(call) });
      await call.run(removeConfigs, { configs, srcUser: authorIn(call) });
      return enveloped(call, true);
    },
  },
  {
    at: ["GET /v1/cs/configs?beta=true", `GET ${V3}/beta`],
    summary: "Read a config's beta version",
    takes: configAnd(),
    async serve(call) {
      const item = await call.run(getGray, { ...configIn(call), gray: "beta" });
      if (!item?.gray) {
        if (call.version === 1) return restResult(null);
        throw new ServerError("not-found", "the config has no beta version");
      }
      const rule = grayRuleOf(item.gray);
      const [betaIps, grayRule] = [rule.expr, JSON.stringify(rule)];
      return enveloped(call, { ...detailShape(item, call.version), betaIps, grayName: "beta", grayRule });
    },
  },
  {
    at: ["DELETE /v1/cs/configs?beta=true", `DELETE ${V3}/beta`],
    summary: "Withdraw a config's beta version",
    takes: configAnd(),
    async serve(call) {
      await call.run(removeConfig, { ...configIn(call), gray: "beta", srcUser: authorIn(call) });
      return enveloped(call, true);
    },
  },
  {
    at: ["GET /v1/cs/configs/listener", `GET ${V3}/listener`],
    summary: "List who listens to a config",
    takes: configAnd(),
    serve: async (call) =>
      listenersShape(call, "config", await call.run(listListeners, configIn(call)), ({ ip }) => ip),
  },
  {
    at: ["GET /v1/cs/listener", "GET /v3/admin/cs/listener"],
    summary: "List the configs that an address listens to",
    takes: (version) => `ip* ${SPELLING[version].namespace} all`,
    async serve(call) {
      const namespace = configIn(call).namespace ?? (call.boolean("all") ? undefined : "");
      const listens = await call.run(listListensOf, { ip: call.text("ip"), namespace });
      return listenersShape(call, "ip", listens, ({ dataId, group, namespace }) =>
        [dataId, group, shownNamespace(namespace, call.version)].filter(Boolean).join("+"),
      );
    },
  },
  {
    at: ["GET /v1/cs/history?search=accurate", ...under(HISTORY.slice(1), "GET", "/list")],
    summary: "List a config's history, newest first",
    takes: configAnd("pageNo pageSize"),
    serve: async (call) =>
      page(await call.run(listHistory, { ...configIn(call), ...pageIn(call) }), (revision) =>
        revisionShape(revision, call.version),
      ),
  },
  {
    at: under(HISTORY, "GET"),
    summary: "Read one record of a config's history",
    takes: configAnd("nid*"),
    serve: async (call) => revisionShape(await revisionOf(call), call.version),
  },
  {
    at: ["GET /v2/cs/history/detail"],
    summary: "Read the contents before and after one change",
    takes: configAnd("nid*"),
    serve: async (call) => changeShape(await revisionOf(call)),
  },
  {
    at: under(HISTORY, "GET", "/previous"),
    summary: "Read the newest record of the history of a config's main version",
    takes: configAnd(),
    serve: async (call) => revisionShape(await call.run(getRevision, configIn(call)), call.version),
  },
  {
    at: under(HISTORY, "GET", "/configs"),
    summary: "List a namespace's configs",
    takes: (version) => SPELLING[version].namespace,
    serve: async (call) => sendItems(call, await allOfNamespace(call)),
  },
];
