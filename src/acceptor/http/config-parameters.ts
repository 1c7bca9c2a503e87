import { DEFAULT_NAMESPACE } from "../../model/namespace.js";
import { isJsonObject, type JsonObject, parseJson } from "../../wire/json-body.js";
import type { Call } from "./call.js";
import { badParameter } from "./failures.js";
import type { ApiVersion } from "./route.js";

/** What each version calls the fields that they do not all call the same. */
export const SPELLING = {
  1: { namespace: "tenant", group: "group", configTags: "config_tags", srcUser: "src_user" },
  2: { namespace: "namespaceId", group: "group", configTags: "configTags", srcUser: "srcUser" },
  3: { namespace: "namespaceId", group: "groupName", configTags: "configTags", srcUser: "srcUser" },
} as const;

/** The parameters that name a config, followed by others. */
export function configAnd(others = ""): (version: ApiVersion) => string {
  return (version) => `${SPELLING[version].namespace} ${SPELLING[version].group}* dataId* ${others}`.trim();
}

export function configIn(call: Call): { namespace?: string; group?: string; dataId?: string } {
  const { namespace, group } = SPELLING[call.version];
  return { namespace: call.text(namespace), group: call.text(group), dataId: call.text("dataId") };
}

export function authorIn(call: Call): string | undefined {
  return call.text("src_user") ?? call.text("srcUser");
}

/** Left out, a detail stays as it is. Sent empty, it is cleared. */
export function publishInput(call: Call): object {
  return {
    ...configIn(call),
    content: call.parameter("content"),
    type: call.text("type"),
    appName: call.parameter("appName"),
    description: call.parameter("desc"),
    configTags: call.parameter(SPELLING[call.version].configTags),
    use: call.parameter("use"),
    effect: call.parameter("effect"),
    schema: call.parameter("schema"),
    encryptedDataKey: call.text("encryptedDataKey"),
    tag: call.text("tag"),
    // Nacos reads these two from headers only. Ignoring such a parameter would release a beta to everyone.
    betaIps: call.header("betaips") || call.text("betaIps"),
    casMd5: call.header("casmd5") || call.text("casMd5"),
    ifAbsent: call.boolean("ifAbsent"),
    srcUser: authorIn(call),
  };
}

export function idsIn(call: Call): number[] {
  return call.list("ids").map(Number);
}

const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** People send a file as their editor saved it. */
export function jsonBodyIn({ body = Buffer.alloc(0) }: Call): unknown {
  const isMarked = BYTE_ORDER_MARK.equals(body.subarray(0, BYTE_ORDER_MARK.length));
  return parseJson(isMarked ? body.subarray(BYTE_ORDER_MARK.length) : body);
}

export function objectsIn(call: Call): JsonObject[] {
  const listed = jsonBodyIn(call);
  if (Array.isArray(listed) && listed.length > 0 && listed.every(isJsonObject)) return listed;
  throw badParameter("the body", "must be a JSON array of one or more objects");
}

/** Before version 3, the default namespace is shown as "". */
export function shownNamespace(namespace: string, version: ApiVersion): string {
  return version < 3 && namespace === DEFAULT_NAMESPACE ? "" : namespace;
}
