import { ServerError } from "../../base/errors.js";
import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  type ReadArchive,
} from "../../model/archive.js";
import type { ConfigItem } from "../../model/config.js";
import { findConfigs } from "../../operations/config-catalog.js";
import {
  admitExport,
  admitImport,
  cloneConfigs,
  exportConfigs,
  type ImportReport,
  importConfigs,
} from "../../operations/config-transfer.js";
import { isJsonObject } from "../../wire/json-body.js";
import { API_ERRORS, type ApiError } from "./api-errors.js";
import { Archives } from "./archives.js";
import type { Call } from "./call.js";
import { authorIn, configIn, idsIn, jsonBodyIn, SPELLING } from "./config-parameters.js";
import { badParameter, on } from "./failures.js";
import { HTTP_LIMITS } from "./limits.js";
import { bare, Reply, restResult } from "./reply.js";
import type { ApiVersion, Route } from "./route.js";

/* Export, import and clone. */

const archives = new Archives();

/** As in Nacos, these come with status 200, and consoles show their message. */
function refusal(error: ApiError, message: string, data: object = {}): Reply {
  return bare({ code: API_ERRORS[error][0], message, data: { succCount: 0, ...data } });
}

function* archived(items: ConfigItem[]): Generator<ArchivedConfig> {
  for (const item of items) {
    const { group, dataId, content = "", type, encryptedDataKey } = item;
    const { tags, ...details } = item.details;
    yield { group, dataId, content, type, encryptedDataKey, configTags: tags?.join(","), ...details };
  }
}

/** Tells of the first id that was not found. One that the caller may not read is not found either. */
function unknownId(ids: number[], found: ConfigItem[]): string | undefined {
  const known = new Set(found.map(({ id }) => id));
  const id = ids.find((wanted) => !known.has(wanted));
  return id === undefined ? undefined : `no config has the id ${id}`;
}

async function findAll(call: Call, ids: number[], withContent: boolean): Promise<ConfigItem[]> {
  const items = await call.run(findConfigs, { ids, withContent });
  const unknown = unknownId(ids, items);
  if (unknown) throw new ServerError("not-found", unknown);
  if (new Set(items.map(({ namespace }) => namespace)).size > 1)
    throw badParameter("ids", "must be of one namespace");
  return items;
}

async function exportAs(call: Call, layout: ArchiveLayout): Promise<Reply> {
  const ids = [...new Set(idsIn(call))];
  const filter = { ...configIn(call), appName: call.text("appName"), wildcards: true };
  // One who will be refused must not take a slot from those who will not.
  await (ids.length > 0 ? findAll(call, ids, false) : call.run(admitExport, filter));
  const gather = (): Promise<ConfigItem[]> =>
    ids.length > 0 ? findAll(call, ids, true) : call.run(exportConfigs, filter);
  const bytes = await archives
    .write(() => gather().then(archived), layout)
    .catch((error) => {
      throw error instanceof ArchiveError ? new ServerError("invalid", error.message) : error;
    });
  const time = new Date().toISOString().replace(/\D/g, "").slice(0, "yyyyMMddHHmmss".length);
  return new Reply("application/zip", bytes, 200, [
    "Content-Disposition",
    `attachment;filename=nacos_config_export_${time}.zip`,
  ]);
}

function exportParameters(version: ApiVersion): string {
  return `${SPELLING[version].namespace} ${SPELLING[version].group} dataId appName ids`;
}

/**
 * Each route has its own name for the namespace. Passing over another would write into the default one.
 * A name that is sent empty does mean the default one.
 */
function targetIn(call: Call): { namespace?: string; policy?: string; srcUser?: string } {
  return {
    namespace: (
      call.parameter("namespace") ??
      call.parameter("tenant") ??
      call.parameter("namespaceId")
    )?.trim(),
    policy: call.text("policy")?.toLowerCase(),
    srcUser: authorIn(call),
  };
}

function refuseUnknownTarget({ version }: Call): (error: unknown) => Reply {
  return on("not-found", ({ message }) =>
    refusal(version === 3 ? "noNamespace" : "importNamespace", message),
  );
}

function unrecognizedShape(unrecognized: ReadArchive["unrecognized"]): object {
  return unrecognized.length > 0
    ? { unrecognizedCount: unrecognized.length, unrecognizedData: unrecognized }
    : {};
}

function reportReply(call: Call, { imported, skipped, failed }: ImportReport, extra: object = {}): unknown {
  const data = {
    succCount: imported,
    skipCount: skipped.length,
    ...(skipped.length > 0 && { skipData: skipped }),
    ...(failed.length > 0 && { failData: failed }),
    ...extra,
  };
  return call.version === 1 ? restResult(data, "success") : data;
}

async function importArchive(call: Call): Promise<unknown> {
  if (!call.body?.length) return refusal("importEmpty", "file is required, as multipart/form-data");
  await call.run(admitImport, targetIn(call));
  try {
    const { configs, unrecognized } = await archives.read(call.body);
    const extra = unrecognizedShape(unrecognized);
    if (configs.length === 0) return refusal("importEmpty", "the archive holds no configs", extra);
    return reportReply(call, await call.run(importConfigs, { ...targetIn(call), configs }), extra);
  } catch (error) {
    if (!(error instanceof ArchiveError)) throw error;
    return refusal(error.problem === "metadata" ? "importMetadata" : "importUnreadable", error.message);
  }
}

async function clone(call: Call): Promise<unknown> {
  const listed = call.body?.length ? jsonBodyIn(call) : [];
  if (!Array.isArray(listed) || !listed.every(isJsonObject))
    throw badParameter("the body", "must be a JSON array of objects");
  if (listed.length === 0) return refusal("nothingSelected", "the body lists no configs");
  const ids = listed.map((item) => Number(item.cfgId ?? item.configId));
  const found = await call.run(findConfigs, { ids });
  const unknown = unknownId(ids, found);
  if (unknown) return refusal("importEmpty", unknown);
  const sources = new Map(found.map((source) => [source.id, source]));
  const configs = listed.map((item, at) => ({
    source: sources.get(ids[at] as number),
    group: item.group ?? item.targetGroupName,
    dataId: item.dataId ?? item.targetDataId,
  }));
  return reportReply(call, await call.run(cloneConfigs, { ...targetIn(call), configs }));
}

export const TRANSFER_ROUTES: Route[] = [
  {
    at: ["GET /v1/cs/configs?exportV2=true", "GET /v3/admin/cs/config/export"],
    summary: "Export configs as a zip archive with `.metadata.yml`",
    takes: exportParameters,
    serve: (call) => exportAs(call, "metadata"),
  },
  {
    at: ["GET /v1/cs/configs?export=true"],
    summary: "Export configs as a zip archive in the layout of Nacos 1.x",
    takes: exportParameters,
    serve: (call) => exportAs(call, "app-names"),
  },
  {
    at: ["POST /v1/cs/configs?import=true", "POST /v3/admin/cs/config/import"],
    summary: "Import a zip archive of configs",
    takes: (version) => `${version === 1 ? "namespace" : "namespaceId"} policy src_user`,
    body: "upload",
    maxBodyBytes: HTTP_LIMITS.largeBodyBytes,
    serve: (call) => importArchive(call).catch(refuseUnknownTarget(call)),
  },
  {
    at: ["POST /v1/cs/configs?clone=true", "POST /v3/admin/cs/config/clone"],
    summary: "Copy configs into a namespace",
    takes: (version) => `${SPELLING[version].namespace} policy src_user`,
    body: "json",
    serve: (call) => clone(call).catch(refuseUnknownTarget(call)),
  },
];
