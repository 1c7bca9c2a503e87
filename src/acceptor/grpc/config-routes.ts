import { ServerError } from "../../base/errors.js";
import type { ServedVersion } from "../../model/config.js";
import { listenToConfigs, queryConfig, stopListening } from "../../operations/config-clients.js";
import type { ServedConfig } from "../../operations/config-copies.js";
import { publishConfig, removeConfig } from "../../operations/config-writes.js";
import { InputError } from "../../operations/input-error.js";
import type { Piece } from "../../wire/frame.js";
import { isJsonObject, type JsonObject } from "../../wire/json-body.js";
import { SUCCESS_OPENING } from "./replies.js";
import { type Refusal, Refused, type Routes } from "./route.js";

/** On this code, and no other, an SDK forgets its local snapshot of the config. */
const ABSENT = new Refused({ form: "typed", errorCode: 300, message: "config data not exist" });

/** These declare the reply's `tag` a boolean, and fail the whole query on a string. */
const CANNOT_READ_TAG = /^Nacos-(Go|Python)-/;

/** Nacos checks these fields in its handler, where a refusal has another code than in its parameter check. */
const CHECKED_BY_HANDLER = /^(tag|type|configTags|description|use|effect|schema)\b/;

/** Escaping a content for JSON costs more than all the rest of a query, so it is done once for each copy. */
const encodedReplies = new WeakMap<
  Buffer,
  { version: ServedVersion; tag: string | undefined; body: Piece[] }
>();

function queryReply({ version, content }: ServedConfig, clientVersion: string): Piece[] {
  const { gray, md5, type, modifiedMs, encryptedDataKey } = version;
  const tag =
    gray?.kind === "tag" && !CANNOT_READ_TAG.test(clientVersion) ? encodeURIComponent(gray.tag) : undefined;
  const held = encodedReplies.get(content);
  if (held?.version === version && held.tag === tag) return held.body;
  const fields = JSON.stringify({
    md5,
    contentType: type,
    lastModified: modifiedMs,
    beta: gray?.kind === "ips",
    tag,
    encryptedDataKey: encryptedDataKey || undefined,
    content: content.toString(),
  });
  // Not a Buffer, as a small one that is kept would pin the whole pool that it was cut from.
  const body = [new TextEncoder().encode(`${SUCCESS_OPENING},${fields.slice(1)}`)];
  encodedReplies.set(content, { version, tag, body });
  return body;
}

/** SDKs send "" and null for what the application did not set, which must not clear what is stored. */
function given(value: unknown): unknown {
  return typeof value === "string" && value.trim() === "" ? undefined : value;
}

function publishInput({ tenant, group, dataId, content, casMd5, additionMap }: JsonObject): JsonObject {
  const extra = additionMap ?? {};
  // Passing over it could publish to everybody what was meant for a few.
  if (!isJsonObject(extra)) throw new ServerError("invalid", "additionMap must be an object");
  return {
    namespace: tenant,
    group,
    dataId,
    content,
    casMd5,
    type: given(extra.type),
    appName: given(extra.appName),
    description: given(extra.desc),
    configTags: given(extra.config_tags),
    use: given(extra.use),
    effect: given(extra.effect),
    schema: given(extra.schema),
    encryptedDataKey: given(extra.encryptedDataKey),
    tag: given(extra.tag),
    betaIps: given(extra.betaIps),
    srcUser: extra.src_user,
  };
}

function refusePublish(error: ServerError): Refusal | undefined {
  const fromHandler = error instanceof InputError && CHECKED_BY_HANDLER.test(error.field);
  return fromHandler ? { form: "typed", errorCode: 500, message: error.message } : undefined;
}

function listenOf(context: unknown): unknown {
  if (!isJsonObject(context)) return context;
  return { namespace: context.tenant, group: context.group, dataId: context.dataId, md5: context.md5 };
}

export const CONFIG_ROUTES: Routes = {
  ConfigQueryRequest: {
    replyType: "ConfigQueryResponse",
    failureFields: { lastModified: 0, beta: false },
    async serve({ tenant, group, dataId, tag }, call) {
      const served = await call.run(queryConfig, { namespace: tenant, group, dataId, tag });
      if (!served) throw ABSENT;
      return queryReply(served, call.caller.connection?.clientVersion ?? "");
    },
  },
  ConfigPublishRequest: {
    replyType: "ConfigPublishResponse",
    refuse: refusePublish,
    async serve(request, call) {
      const input = publishInput(request);
      const published = call.run(publishConfig, input);
      // Validation has turned the text into bytes by now. Kept until the disk answers, it would
      // outlive the young generation, and collecting it would cost a tenth of each publish.
      request.content = input.content = undefined;
      await published;
      return {};
    },
  },
  ConfigRemoveRequest: {
    replyType: "ConfigRemoveResponse",
    async serve({ tenant, group, dataId, tag }, call) {
      await call.run(removeConfig, { namespace: tenant, group, dataId, gray: tag });
      return {};
    },
  },
  ConfigBatchListenRequest: {
    replyType: "ConfigChangeBatchListenResponse",
    failureFields: { changedConfigs: [] },
    async serve({ listen, configListenContexts: contexts }, call) {
      const input = { listens: Array.isArray(contexts) ? contexts.map(listenOf) : (contexts ?? []) };
      const changed =
        listen === false ? await call.run(stopListening, input) : await call.run(listenToConfigs, input);
      const changedConfigs = (changed ?? []).map(({ namespace, group, dataId }) => ({
        dataId,
        group,
        tenant: namespace,
      }));
      return { changedConfigs };
    },
  },
};
