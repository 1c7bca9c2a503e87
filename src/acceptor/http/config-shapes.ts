import {
  type ConfigItem,
  type ConfigName,
  configName,
  type GrayRule,
  grayName,
  type Revision,
  type RevisionWithContents,
  type Version,
} from "../../model/config.js";
import { SPELLING, shownNamespace } from "./config-parameters.js";
import type { ApiVersion } from "./route.js";

/** Version 2 takes `namespaceId` but answers with `tenant`. */
function identity(id: number, { namespace, group, dataId }: ConfigName, version: ApiVersion): object {
  const names = SPELLING[version === 3 ? 3 : 1];
  return {
    id: String(id),
    dataId,
    [names.group]: group,
    [names.namespace]: shownNamespace(namespace, version),
  };
}

export function itemShape(item: ConfigItem, version: ApiVersion): object {
  const { content = null, md5, encryptedDataKey, type, details, created, modifiedMs } = item;
  // A list may have 100,000 of these, and spreading takes several times as long.
  return Object.assign(
    identity(item.id, item, version),
    { md5, appName: details.appName ?? "", type },
    version === 3
      ? { createTime: created.timeMs, modifyTime: modifiedMs }
      : { content, encryptedDataKey, lastModified: modifiedMs },
  );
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

/** Nacos tries the rules with the highest priority first. It has none for labels. */
export function grayRuleOf(gray: GrayRule): {
  type: string;
  version: string;
  expr: string;
  priority: number;
} {
  const [type, expr, rank] =
    gray.kind === "ips"
      ? ["beta", gray.ips.join(","), 0]
      : gray.kind === "tag"
        ? ["tag", gray.tag, 1]
        : ["label", gray.labels.map((label) => label.join("=")).join(","), 2];
  return { type, version: "1.0.0", expr, priority: 2 ** 31 - 1 - rank };
}

/** A rollback in Nacos's console republishes what this holds, and so resets whatever it lacks. */
function extInfoOf({ type, details, gray }: Version, user: string): string {
  const src_user = user || undefined;
  if (gray) {
    const rule = grayRuleOf(gray);
    const gray_rule = JSON.stringify({ ...rule, priority: String(rule.priority) });
    return JSON.stringify({ gray_name: grayName(gray), gray_rule, src_user });
  }
  const { description, tags, use, effect, schema } = details;
  return JSON.stringify({
    type,
    src_user,
    c_desc: description,
    config_tags: tags?.join(","),
    c_use: use,
    effect,
    c_schema: schema,
  });
}

/** Both sides of one change. Unlike the other records of history, it has a number for its id. */
export function changeShape(revision: RevisionWithContents): object {
  const { id, origin, before, after, contentBefore, contentAfter } = revision;
  return {
    ...revisionShape(revision, 2),
    id,
    originalContent: contentBefore ?? "",
    originalMd5: before?.md5 ?? "",
    originalEncryptedDataKey: before?.encryptedDataKey ?? "",
    originalExtInfo: before ? extInfoOf(before, origin.user) : "",
    updatedContent: contentAfter ?? "",
    updatedMd5: after?.md5 ?? "",
    updatedEncryptedDataKey: after?.encryptedDataKey ?? "",
    updateExtInfo: after ? extInfoOf(after, origin.user) : "",
  };
}

/** As in Nacos, a record of an update or a removal shows what was there before, which is what a rollback restores. */
export function revisionShape(
  revision: Revision & Partial<RevisionWithContents>,
  version: ApiVersion,
): object {
  const { id, key, origin, before, after, contentBefore, contentAfter } = revision;
  const shown = (before ?? after) as Version;
  const { md5, type, details, encryptedDataKey, gray } = shown;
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
    extInfo: extInfoOf(shown, origin.user),
    ...(version === 3
      ? { createTime: origin.timeMs, modifyTime: origin.timeMs }
      : { lastId: -1, createdTime: time, lastModifiedTime: time }),
  };
}
