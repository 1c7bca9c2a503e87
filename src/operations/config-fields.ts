import { hash } from "node:crypto";
import { z } from "zod";
import type { Claim } from "../model/access.js";
import {
  CONFIG_TYPES,
  type ConfigDetails,
  type ConfigName,
  type ConfigType,
  configKey,
  type GrayRule,
  MAX_CONTENT_BYTES,
  type Origin,
  type PageRange,
} from "../model/config.js";
import type { ConfigWrite } from "../model/config-commands.js";
import { canonicalNamespace } from "../model/namespace.js";
import type { Caller } from "./caller.js";
import { freeText, groupName, keyPart, listOf, plainName, text, unsetAs, wholeNumber } from "./fields.js";
import type { Services } from "./services.js";

const MAX_TAGS = 5;
const MAX_GRAY_ADDRESSES = 1000;
const MAX_GRAY_LABELS = 16;
const MAX_PAGE_SIZE = 500;
const MAX_PAGE_NUMBER = 2 ** 31 - 1;

export const namespaceSpelling = unsetAs(plainName, "");
export const configNamespace = namespaceSpelling.transform(canonicalNamespace);
export const dataId = keyPart(256);

export const nameFields = { namespace: configNamespace, group: groupName.min(1), dataId: dataId.min(1) };

/** As in Nacos, asking for a blank name finds nothing, and must not fail the other keys of a batch. */
export const askedNameFields = {
  namespace: configNamespace,
  group: unsetAs(groupName, ""),
  dataId: unsetAs(dataId, ""),
};

export const recordId = wholeNumber(1, Number.MAX_SAFE_INTEGER);
export const grayTag = unsetAs(keyPart(16), undefined);
/** "beta", "tag_<tag>" or "label_<name>". */
export const grayVersionName = keyPart(80);
export const authorField = { srcUser: unsetAs(text(256), "") };

export function pageSizeUpTo(largest: number): z.ZodType<number> {
  return unsetAs(wholeNumber(1, MAX_PAGE_NUMBER), 100).transform((size) => Math.min(size, largest));
}

export const pageFields = {
  pageNo: unsetAs(wholeNumber(1, MAX_PAGE_NUMBER), 1),
  pageSize: pageSizeUpTo(MAX_PAGE_SIZE),
};

export function rangeOf({ pageNo, pageSize }: { pageNo: number; pageSize: number }): PageRange {
  return { offset: (pageNo - 1) * pageSize, limit: pageSize };
}

export function configClaim(action: Claim["action"], { namespace, group, dataId }: ConfigName): Claim {
  return { action, resource: { kind: "config", namespace, group, name: dataId } };
}

export function onConfig(action: Claim["action"]): (name: ConfigName) => Claim[] {
  return (name) => [configClaim(action, name)];
}

export function originOf(
  { srcUser }: { srcUser: string },
  { ip, principal }: Caller,
  { clock }: Services,
): Origin {
  return { user: principal?.name ?? srcUser, ip, timeMs: clock.wallMs() };
}

/** Nacos sends lists as text with commas. */
export function commaList(item: z.ZodType<string>, maxItems: number): z.ZodType<string[]> {
  return text(maxItems * 256)
    .transform((list): unknown =>
      list
        .split(",")
        .map((part) => part.trim())
        .filter(Boolean),
    )
    .pipe(listOf(item, maxItems));
}

const TOO_LARGE = `is larger than ${MAX_CONTENT_BYTES} bytes`;

const content = z.string().transform((given, context): Buffer => {
  const bytes = given.length > MAX_CONTENT_BYTES ? undefined : Buffer.from(given);
  let message: string;
  if (!bytes || bytes.length > MAX_CONTENT_BYTES) message = TOO_LARGE;
  else if (!/\S/.test(given)) message = "may not be blank";
  // UTF-8 has no way to keep one, and the publisher's MD5 would never match ours.
  else if (!given.isWellFormed()) message = "holds half of a surrogate pair";
  else return bytes;
  context.issues.push({ code: "custom", message, input: given });
  return z.NEVER;
});

/** Nacos stores any type that it does not know as text. */
export function configType(given: string): ConfigType {
  return CONFIG_TYPES.find((type) => type === given.toLowerCase()) ?? "text";
}

/** Null or absent keeps a detail as it is, and "" clears it. */
const detailFields = {
  appName: freeText(128).nullish(),
  description: freeText(128).nullish(),
  configTags: commaList(text(64), MAX_TAGS).nullish(),
  use: freeText(32).nullish(),
  effect: freeText(32).nullish(),
  schema: freeText(32_768).nullish(),
};

/** All that can be imported. */
export const contentFields = {
  content,
  type: text(32).nullish(),
  encryptedDataKey: freeText(4096).nullish(),
  ...detailFields,
};

export const writeFields = {
  ...nameFields,
  ...contentFields,
  casMd5: text(64).nullish(),
  ifAbsent: z.boolean().nullish(),
  betaIps: z
    .preprocess(
      (list) => (list === "" ? undefined : list),
      commaList(text(128), MAX_GRAY_ADDRESSES).nullish(),
    )
    .optional(),
  tag: keyPart(16).nullish(),
  grayLabels: z
    .object({
      name: keyPart(64).min(1),
      labels: listOf(z.tuple([freeText(128), freeText(128)]), MAX_GRAY_LABELS).refine(
        (labels) => labels.length > 0,
        "may not be empty",
      ),
    })
    .nullish(),
};

type WriteInput = z.output<z.ZodObject<typeof writeFields>>;

function grayRuleOf({ betaIps, tag, grayLabels }: WriteInput): GrayRule | undefined {
  // A list of only commas admits nobody. Taking it for "not gray" would release the content to all.
  if (betaIps) return { kind: "ips", ips: betaIps };
  if (tag) return { kind: "tag", tag };
  return grayLabels ? { kind: "labels", ...grayLabels } : undefined;
}

/** Leaves out what is not set, as every field is copied to every node and into its log. */
export function writeOf(input: WriteInput): ConfigWrite {
  const details: ConfigDetails = {};
  if (input.configTags) details.tags = input.configTags;
  for (const field of ["appName", "description", "use", "effect", "schema"] as const) {
    const value = input[field];
    if (typeof value === "string") details[field] = value;
  }
  const write: ConfigWrite = {
    key: configKey(input),
    content: input.content,
    md5: hash("md5", input.content),
    encryptedDataKey: input.encryptedDataKey ?? "",
    details,
  };
  const gray = grayRuleOf(input);
  if (gray) write.gray = gray;
  if (input.type) write.type = configType(input.type);
  if (input.casMd5?.trim()) write.casMd5 = input.casMd5;
  if (input.ifAbsent) write.ifAbsent = true;
  return write;
}
