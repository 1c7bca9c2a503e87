import { quote, ServerError } from "../../base/errors.js";
import { type ConfigItem, type GrayRule, grayName } from "../../model/config.js";
import { getGray, getRetention, listGrays, setRetention } from "../../operations/config-catalog.js";
import {
  promoteGray,
  publishConfig,
  publishConfigs,
  removeConfig,
  rollBackConfig,
} from "../../operations/config-writes.js";
import type { JsonObject } from "../../wire/json-body.js";
import type { Call } from "./call.js";
import { authorIn, configAnd, configIn, objectsIn, publishInput } from "./config-parameters.js";
import { detailShape } from "./config-shapes.js";
import { badParameter } from "./failures.js";
import { HTTP_LIMITS } from "./limits.js";
import type { Route } from "./route.js";

/* Ways to release a config for which Nacos has no route. */

const OURS = "/v3/muster/config";
const CONFLICT: Route["failures"] = { conflict: [409, "conflict"] };

const BATCH_FIELDS = new Set(
  `namespaceId groupName dataId content type appName desc configTags use effect schema
   encryptedDataKey tag betaIps casMd5 ifAbsent`.split(/\s+/),
);

function batchEntry(listed: JsonObject, call: Call): JsonObject {
  // Passing over a misspelled field could drop a condition, or release a beta to everyone.
  const unknown = Object.keys(listed).find((field) => !BATCH_FIELDS.has(field));
  if (unknown !== undefined) throw badParameter(quote(unknown), "is not a field of a config");
  const { namespaceId, groupName, desc, ...rest } = listed;
  return { ...rest, namespace: namespaceId ?? call.text("namespaceId"), group: groupName, description: desc };
}

function labelsIn(call: Call): [string, string][] {
  return call.list("labels").map((pair) => {
    const at = pair.indexOf("=");
    if (at < 1) throw badParameter("labels", "must be k=v,k2=v2");
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  });
}

function changeIn(call: Call): object {
  return { ...configIn(call), srcUser: authorIn(call) };
}

function grayShape(item: ConfigItem): object {
  const rule = item.gray as GrayRule;
  return { ...detailShape(item, 3), grayName: grayName(rule), rule };
}

export const CONFIG_RELEASE_ROUTES: Route[] = [
  {
    at: [`POST ${OURS}/batch`],
    summary: "Publish several configs, all or none, each with its own condition",
    takes: "namespaceId srcUser",
    body: "json",
    maxBodyBytes: HTTP_LIMITS.largeBodyBytes,
    failures: CONFLICT,
    serve(call) {
      const configs = objectsIn(call).map((entry) => batchEntry(entry, call));
      return call.run(publishConfigs, { configs, srcUser: authorIn(call) }).then(() => true);
    },
  },
  {
    at: [`POST ${OURS}/gray`],
    summary: "Publish a gray version for the connections that have certain labels",
    takes: configAnd(
      "name* labels* content* type appName desc configTags use effect schema encryptedDataKey casMd5 ifAbsent srcUser",
    ),
    maxBodyBytes: HTTP_LIMITS.largeBodyBytes,
    failures: CONFLICT,
    async serve(call) {
      await call.run(publishConfig, {
        ...publishInput(call),
        betaIps: undefined,
        tag: undefined,
        grayLabels: { name: call.text("name"), labels: labelsIn(call) },
      });
      return true;
    },
  },
  {
    at: [`GET ${OURS}/gray/list`],
    summary: "List a config's gray versions in the order in which they are tried",
    takes: configAnd(),
    serve: async (call) => (await call.run(listGrays, configIn(call))).map(grayShape),
  },
  {
    at: [`GET ${OURS}/gray`],
    summary: "Read a gray version",
    takes: configAnd("grayName*"),
    async serve(call) {
      const item = await call.run(getGray, { ...configIn(call), gray: call.text("grayName") });
      if (!item) throw new ServerError("not-found", "no such gray version");
      return grayShape(item);
    },
  },
  {
    at: [`DELETE ${OURS}/gray`],
    summary: "Abandon a gray version",
    // Without the name, the whole config would be removed.
    takes: configAnd("grayName* srcUser"),
    serve: (call) =>
      call.run(removeConfig, { ...changeIn(call), gray: call.text("grayName") }).then(() => true),
  },
  {
    at: [`POST ${OURS}/gray/promote`],
    summary: "Make a gray version the main one",
    takes: configAnd("grayName* replaces grayMd5 srcUser"),
    failures: CONFLICT,
    serve: (call) =>
      call
        .run(promoteGray, {
          ...changeIn(call),
          gray: call.text("grayName"),
          replaces: call.text("replaces"),
          grayMd5: call.text("grayMd5"),
        })
        .then(() => true),
  },
  {
    at: [`POST ${OURS}/rollback`],
    summary: "Restore what a history record replaced, or with `to=after` what it wrote",
    takes: configAnd("nid* to replaces srcUser"),
    failures: CONFLICT,
    serve: (call) =>
      call
        .run(rollBackConfig, {
          ...changeIn(call),
          revisionId: call.number("nid"),
          to: call.text("to"),
          replaces: call.text("replaces"),
        })
        .then(() => true),
  },
  {
    at: [`GET ${OURS}/retention`],
    summary: "Tell how much history is kept, and how much there is",
    serve: (call) => call.run(getRetention),
  },
  {
    at: [`PUT ${OURS}/retention`],
    summary: "Set how much history the cluster keeps",
    takes: "maxAgeMs maxBytes maxBytesPerConfig",
    serve: (call) =>
      call.run(setRetention, {
        maxAgeMs: call.number("maxAgeMs"),
        maxBytes: call.number("maxBytes"),
        maxBytesPerConfig: call.number("maxBytesPerConfig"),
      }),
  },
];
