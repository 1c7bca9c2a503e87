import {
  type ConfigItem,
  type ConfigName,
  configName,
  grayName,
  type Revision,
  type RevisionWithContents,
  type Version,
} from "../../model/config.js";
import { SPELLING, shownNamespace } from "./config-parameters.js";
import type { ApiVersion } from "./route.js";

/** Version 2 takes `namespaceId` but answers with `tenant`. Ids are text before version 3. */
function identity(id: number, { namespace, group, dataId }: ConfigName, version: ApiVersion): object {
  const names = SPELLING[version === 3 ? 3 : 1];
  return {
    id: version === 3 ? id : String(id),
    dataId,
    [names.group]: group,
    [names.namespace]: shownNamespace(namespace, version),
  };
}

export function itemShape(item: ConfigItem, version: ApiVersion): object {
  const { content = null, md5, encryptedDataKey, type, details, created, modifiedMs } = item;
  const shared = { ...identity(item.id, item, version), md5, appName: details.appName ?? "", type };
  return version === 3
    ? { ...shared, createTime: created.timeMs, modifyTime: modifiedMs }
    : { ...shared, content, encryptedDataKey, lastModified: modifiedMs };
}

export function detailShape(item: ConfigItem, version: ApiVersion): object {
  const { content, encryptedDataKey, created, modifiedMs, details } = item;
  return {
    ...itemShape(item, version),
    content,
    encryptedDataKey,
    createTime: created.timeMs,
    modifyTime: modifiedMs,
    createUser: created.user || null,
    createIp: created.ip,
    desc: details.description ?? null,
    use: details.use ?? null,
    effect: details.effect ?? null,
    schema: details.schema ?? null,
    configTags: details.tags?.join(",") ?? null,
  };
}

/** As in Nacos, a record of an update or a removal shows what was there before, which is what a rollback restores. */
export function revisionShape(
  revision: Revision & Partial<RevisionWithContents>,
  version: ApiVersion,
): object {
  const { id, key, origin, before, after, contentBefore, contentAfter } = revision;
  const { md5, type, details, encryptedDataKey, gray } = (before ?? after) as Version;
  const time = new Date(origin.timeMs).toISOString().replace("Z", "+00:00");
  return {
    ...identity(id, configName(key), version),
    md5,
    type,
    appName: details.appName ?? "",
    content: (before ? contentBefore : contentAfter) ?? null,
    encryptedDataKey,
    srcIp: origin.ip,
    srcUser: origin.user || null,
    opType: before ? (after ? "U" : "D") : "I",
    publishType: gray ? "gray" : "formal",
    grayName: gray ? grayName(gray) : "",
    extInfo: JSON.stringify({ type, c_desc: details.description, config_tags: details.tags?.join(",") }),
    ...(version === 3
      ? { createTime: origin.timeMs, modifyTime: origin.timeMs }
      : { lastId: -1, createdTime: time, lastModifiedTime: time }),
  };
}
