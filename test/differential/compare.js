import { parse as parseYaml } from "yaml";

/** Lists whose order means something. Nacos gives the others in the order of a hash table or of its rows. */
const ORDERED = /\/history(\?|\/list)/;
/** What tells the items of a list apart. */
const IDENTITY = [
  "clientId",
  "namespace",
  "groupName",
  "group",
  "dataId",
  "serviceName",
  "name",
  "ip",
  "port",
  "username",
  "role",
  "resource",
  "action",
  "targets",
  "itemName",
  "groupKey",
  "serviceKey",
  "syncType",
  "type",
];

/** Texts that hold a structure, whose order and layout mean nothing. */
const STRUCTURED = [
  [/\.(\w*[eE]xtInfo|grayRule|gray_rule)$/, JSON.parse],
  [/\.(configTags|config_tags)$/, (text) => text.split(",")],
  [/\.\.metadata\.yml$/, parseYaml],
  [/\.\.meta\.yml$/, (text) => text.split("\r\n")],
];

/** Whether a call succeeded, and by which codes a client would tell. */
export function outcomeOf({ status, type, body }) {
  if (type) return `${type} ${body.resultCode} ${body.errorCode}`;
  return [status, body?.code].filter((code) => code !== undefined).join(" ");
}

export function isSuccess(outcome) {
  return /^(|200|200 (0|200|10200)|\w+ 200 0)$/.test(outcome);
}

function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Sorts both by the identifying fields that both have. */
function aligned(ours, theirs) {
  const fields = IDENTITY.filter((field) =>
    [ours, theirs].every((list) => list.some((item) => item?.[field])),
  );
  const keyOf = (item) => JSON.stringify(isObject(item) ? fields.map((field) => item[field]) : item);
  return [ours, theirs].map((list) => list.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b))));
}

function* fieldDifferences(nacos, muster, field, ordered) {
  const parse = STRUCTURED.find(([pattern]) => pattern.test(field))?.[1];
  if (parse && [nacos, muster].every((text) => typeof text === "string" && text !== "")) {
    yield* fieldDifferences(parse(nacos), parse(muster), field, false);
  } else if (Array.isArray(nacos) && Array.isArray(muster) && nacos.length === muster.length) {
    const [theirs, ours] = ordered ? [nacos, muster] : aligned(nacos, muster);
    for (const [at, item] of theirs.entries()) yield* fieldDifferences(item, ours[at], `${field}[]`, ordered);
  } else if (isObject(nacos) && isObject(muster)) {
    for (const key of new Set([...Object.keys(nacos), ...Object.keys(muster)]))
      yield* fieldDifferences(nacos[key], muster[key], `${field}.${key}`, ordered);
  } else if (nacos !== muster) {
    yield { field, nacos, muster };
  }
}

/** Each is `{ field, nacos, muster, outcome }`. Replies that differ in their outcome differ in that alone. */
export function differences(step, nacos, muster) {
  if (nacos === null && muster === null) return [];
  const [outcome, ours] = [nacos, muster].map(outcomeOf);
  if (outcome !== ours) return [{ field: "outcome", nacos: outcome, muster: ours, outcome }];
  const ordered = ORDERED.test(step.call);
  return [
    ...fieldDifferences(nacos.body, muster.body, "body", ordered),
    ...fieldDifferences(nacos.headers ?? {}, muster.headers ?? {}, "headers", ordered),
  ].map((difference) => ({ ...difference, outcome }));
}
