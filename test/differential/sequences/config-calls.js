import { PAGE } from "./naming-calls.js";
import { grpc, http } from "./steps.js";

const CONFIGS = { 1: "/v1/cs/configs", 2: "/v2/cs/config", 3: "/v3/admin/cs/config" };
const HISTORIES = { 1: "/v1/cs/history", 2: "/v2/cs/history", 3: "/v3/admin/cs/history" };
const NAMESPACES = { 1: "/v1/console/namespaces", 2: "/v2/console/namespace", 3: "/v3/admin/core/namespace" };

/** The files of an archive that holds these configs, each `{ group, dataId, content }`. */
export function archiveOf(...configs) {
  const metadata = configs.map(({ group, dataId }) => ({ group, dataId, type: "text" }));
  const files = configs.map(({ group, dataId, content }) => [`${group}/${dataId}`, content]);
  return { ...Object.fromEntries(files), ".metadata.yml": JSON.stringify({ metadata }) };
}

/** The calls about one config, as one version of the HTTP API spells them. What version 2 lacks, version 1 does. */
export function configCalls(version, { namespace = "$NS", group, dataId }) {
  const named = (spelling) => ({
    [spelling === 1 ? "tenant" : "namespaceId"]: namespace,
    [spelling === 3 ? "groupName" : "group"]: group,
    dataId,
  });
  const key = named(version);
  const consoleKey = named(version === 3 ? 3 : 1);
  const [consoleNamespace] = Object.keys(consoleKey);
  /** Version 1 picks these by a flag or a path, and version 3 by a path. */
  const admin = (method, v1, v3, parameters, rest) =>
    http(`${method} ${version === 3 ? CONFIGS[3] + v3 : CONFIGS[1] + v1}`, parameters, rest);
  const id = `$id(${group}/${dataId})`;
  const rpcKey = { tenant: namespace, group, dataId };

  return {
    publish: (content, { tags, betaIps, casMd5, ...details } = {}) =>
      http(
        `POST ${CONFIGS[version]}`,
        { ...key, content, ...details, [version === 1 ? "config_tags" : "configTags"]: tags },
        { form: true, headers: { betaIps, casMd5 } },
      ),
    remove: (tag) => http(`DELETE ${CONFIGS[version]}`, { ...key, tag }),
    removeById: () => admin("DELETE", "?delType=ids", "/batch", { ids: id }),
    withdrawBeta: () => admin("DELETE", "?beta=true", "/beta", consoleKey),
    importAll: (files, policy) =>
      admin(
        "POST",
        "?import=true",
        "/import",
        { [version === 3 ? "namespaceId" : "namespace"]: namespace, policy },
        { files },
      ),
    clone: (target, policy) =>
      admin(
        "POST",
        "?clone=true",
        "/clone",
        { [consoleNamespace]: namespace, policy },
        {
          json: [
            version === 3
              ? { configId: id, targetDataId: target.dataId, targetGroupName: target.group }
              : { cfgId: id, ...target },
          ],
        },
      ),

    get: (tag) => http(`GET ${version === 3 ? "/v3/client/cs/config" : CONFIGS[version]}`, { ...key, tag }),
    details: () => admin("GET", "?show=all", "", consoleKey),
    beta: () => admin("GET", "?beta=true", "/beta", consoleKey),
    search(search, { tags, content, ...filter } = {}) {
      const names =
        version === 3
          ? { configTags: tags, configDetail: content }
          : { config_tags: tags, config_detail: content };
      const place = {
        1: `${CONFIGS[1]}?search=${search}`,
        2: `${CONFIGS[2]}/searchDetail`,
        3: `${CONFIGS[3]}/list`,
      }[version];
      if (version === 2) names.config_detail ??= "";
      return http(`GET ${place}`, {
        ...consoleKey,
        ...(version > 1 && { search }),
        ...names,
        ...PAGE,
        ...filter,
      });
    },
    exportAll: (layout, byId) =>
      admin("GET", `?${layout}=true`, "/export", { [consoleNamespace]: namespace, ids: byId ? id : "" }),
    history: (page) =>
      http(`GET ${HISTORIES[version]}${version === 1 ? "?search=accurate" : "/list"}`, {
        ...key,
        ...PAGE,
        ...page,
      }),
    records(at) {
      const nid = `$nid(${group}/${dataId}/${at})`;
      return [
        http(`GET ${HISTORIES[version]}`, { ...key, nid }),
        http(`GET ${HISTORIES[version]}/previous`, { ...key, id }),
        ...(version === 2 ? [http(`GET ${HISTORIES[2]}/detail`, { ...key, nid })] : []),
      ];
    },
    ofNamespace: () => http(`GET ${HISTORIES[version]}/configs`, { [Object.keys(key)[0]]: namespace }),
    listeners: () => admin("GET", "/listener", "/listener", consoleKey),
    listensOf: (ip) =>
      http(
        `GET ${version === 3 ? "/v3/admin" : "/v1"}/cs/listener`,
        { ip, [consoleNamespace]: namespace },
        { keep: "own" },
      ),
    poll: (md5, headers) =>
      http(
        `POST ${CONFIGS[1]}/listener`,
        { "Listening-Configs": `${dataId}\x02${group}\x02${md5}${namespace && `\x02${namespace}`}\x01` },
        { form: true, headers },
      ),

    write: (on, content, { tags, casMd5, ...details } = {}) =>
      grpc(on, "ConfigPublishRequest", {
        ...rpcKey,
        content,
        casMd5,
        additionMap: { ...details, config_tags: tags },
      }),
    erase: (on, tag) => grpc(on, "ConfigRemoveRequest", { ...rpcKey, tag }),
    query: (on, tag) => grpc(on, "ConfigQueryRequest", { ...rpcKey, tag }),
    listen: (on, md5, listen = true) =>
      grpc(on, "ConfigBatchListenRequest", { listen, configListenContexts: [{ ...rpcKey, md5 }] }),
  };
}

export function namespaceCalls(version, id = "$NS") {
  const path = NAMESPACES[version];
  const label = (idName, nameName) => (name, namespaceDesc) =>
    version === 1
      ? { [idName]: id, [nameName]: name, namespaceDesc }
      : { namespaceId: id, namespaceName: name, namespaceDesc };
  return {
    create: (...texts) => http(`POST ${path}`, label("customNamespaceId", "namespaceName")(...texts)),
    update: (...texts) => http(`PUT ${path}`, label("namespace", "namespaceShowName")(...texts)),
    remove: () => http(`DELETE ${path}`, { namespaceId: id }),
    describe: () => http(`GET ${path}${version === 1 ? "?show=all" : ""}`, { namespaceId: id }),
    list: () => http(`GET ${path}${version === 1 ? "" : "/list"}`, {}, { keep: "own" }),
    exists: () =>
      version === 3
        ? http(`GET ${path}/check`, { namespaceId: id })
        : http(`GET ${NAMESPACES[1]}?checkNamespaceIdExist=true`, { customNamespaceId: id }),
  };
}
