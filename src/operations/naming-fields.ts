import { z } from "zod";
import { quote } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import type { Claim } from "../model/access.js";
import { DEFAULT_CLUSTER, type Instance } from "../model/instance.js";
import { DEFAULT_GROUP, type ServiceKey, type ServiceName, serviceKey } from "../model/service.js";
import { isJsonObject, type JsonObject } from "../wire/json-body.js";
import { groupName, namespaceId, plainName, text, unsetAs, wholeNumber } from "./fields.js";

/* Half a surrogate pair has no UTF-8 form, so a name with one would reach peers and the disk as another name. */

export const serviceFields = {
  namespace: namespaceId,
  groupName: unsetAs(groupName, DEFAULT_GROUP),
  serviceName: text(512).regex(
    /^(?!@|.*@@)[^\s\u4e00-\u9fa5\p{Cs}]+$/u,
    "may not start with @ or hold @@, white space, Chinese characters or half a surrogate pair",
  ),
};

export interface ServiceInput {
  namespace: string;
  groupName: string;
  serviceName: string;
}

export function serviceOf({ namespace, groupName, serviceName }: ServiceInput): ServiceName {
  return { namespace, group: groupName, name: serviceName };
}

export function keyOf(input: ServiceInput): ServiceKey {
  return serviceKey(serviceOf(input));
}

export function serviceClaim(action: Claim["action"], { namespace, group, name }: ServiceName): Claim {
  return { action, resource: { kind: "naming", namespace, group, name } };
}

export function onService(action: Claim["action"]): (input: ServiceInput) => Claim[] {
  return (input) => [serviceClaim(action, serviceOf(input))];
}

export const clusterList = unsetAs(
  text(LIMITS.clusterListCharacters).regex(
    /^(\s*|[\w-]{0,64}(,[\w-]{0,64})*)$/,
    "must be cluster names of up to 64 letters, digits, _ and -, joined by commas",
  ),
  "",
);

/** The Python SDK sends numbers and booleans as they are, and the C# SDK nulls. Others can decode only strings. */
function withStringValues(metadata: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(metadata).flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]])),
  );
}

/** Yields JSON text. Not `z.record`, which would silently drop a key named `__proto__`. */
export const metadata = z
  .unknown()
  .optional()
  .transform((value, context): string => {
    if (value === undefined || value === null) return "{}";
    if (!isJsonObject(value)) {
      context.issues.push({ code: "invalid_type", expected: "object", input: value });
      return z.NEVER;
    }
    let characters = 0;
    let allStrings = true;
    for (const key in value) {
      const item = value[key];
      if (typeof item === "object" && item !== null) {
        context.issues.push({ code: "invalid_type", expected: "string", input: item, path: [quote(key)] });
        return z.NEVER;
      }
      allStrings &&= typeof item === "string";
      characters += key.length + String(item).length;
      if (characters > LIMITS.metadataCharacters) {
        const message = `is longer than ${LIMITS.metadataCharacters} characters`;
        context.issues.push({ code: "custom", message, input: value });
        return z.NEVER;
      }
    }
    return JSON.stringify(allStrings ? value : withStringValues(value));
  });

export const addressFields = {
  ip: text(128).regex(
    /^[^\s\u4e00-\u9fa5\p{Cs}]+$/u,
    "may not hold white space, Chinese characters or half a surrogate pair",
  ),
  port: unsetAs(wholeNumber(0, 65_535), 0),
  clusterName: unsetAs(plainName, DEFAULT_CLUSTER),
};

export const instance: z.ZodType<Instance> = z
  .object({
    ...addressFields,
    weight: z.number().nullish(),
    healthy: z.boolean().nullish(),
    enabled: z.boolean().nullish(),
    instanceId: text(1024).nullish(),
    metadata,
  })
  .transform((given) => ({
    ip: given.ip,
    port: given.port,
    cluster: given.clusterName,
    weight: given.weight ?? 1,
    healthy: given.healthy ?? true,
    enabled: given.enabled ?? true,
    instanceId: given.instanceId ?? "",
    metadataJson: given.metadata,
  }));
