import { ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { BUCKETS } from "../model/holding.js";
import type { Instance } from "../model/instance.js";
import type { Letter, Receipt } from "./letters.js";
import { WATCHED_BYTES } from "./watched.js";

/*
 * A peer holds the secret, but may have a bug. These check what the registry relies on and no more:
 * a sound letter that is refused would be sent again for ever. Unknown fields pass, for newer releases.
 * They are not zod schemas, which would copy every change.
 */

export type Check = (value: unknown) => boolean;

/** The latest time that a `Date` can hold. */
const LAST_MS = 8.64e15;
/** An escape takes six characters, and so do the quotes and marks around a pair. */
const METADATA_JSON_CHARACTERS = 12 * (LIMITS.metadataCharacters + 1);
const PLAIN = String.raw`[^"\\\0-\x1f]*`;
const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[\da-f]{4})${PLAIN})*"`;
/** An object of strings, as `JSON.stringify` writes it. Parsing it would cost several times as much. */
const METADATA_JSON = new RegExp(`^\\{(?:${STRING}:${STRING}(?:,${STRING}:${STRING})*)?\\}$`);
const CLUSTER = /^[\w-]*$/;
const SERVICE_KEY = /^[^@]*@@[^@]*@@/;

export const isText = (value: unknown): value is string => typeof value === "string";
const isFlag: Check = (value) => typeof value === "boolean";
const isWhole: Check = Number.isSafeInteger;
const isBelow = (value: unknown, end: number): boolean =>
  isWhole(value) && (value as number) >= 0 && (value as number) < end;
const isPort: Check = (value) => isBelow(value, 65_536);
export const isTime: Check = (value) => typeof value === "number" && value >= 0 && value <= LAST_MS;
const isCluster: Check = (value) => isText(value) && CLUSTER.test(value);
export const isServiceKey: Check = (value) => isText(value) && SERVICE_KEY.test(value);
const isMetadataJson: Check = (value) =>
  value === "{}" || (isText(value) && value.length <= METADATA_JSON_CHARACTERS && METADATA_JSON.test(value));

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

function firstBadField(value: unknown, fields: Record<string, Check>): string | undefined {
  for (const name in fields)
    if (!fields[name]?.((value as Record<string, unknown> | null)?.[name])) return name;
  return undefined;
}

export function objectOf(fields: Record<string, Check>): Check {
  return (value) => firstBadField(value, fields) === undefined;
}

export const isEndpoint = objectOf({ ip: isText, port: isPort });

/** In the order of `writeInstances`. */
const INSTANCE: Record<keyof Instance, Check> = {
  ip: isText,
  port: isPort,
  cluster: isCluster,
  weight: Number.isFinite,
  healthy: isFlag,
  enabled: isFlag,
  instanceId: isText,
  metadataJson: isMetadataJson,
};
export const isInstance = objectOf(INSTANCE);

const INSTANCE_FIELDS = Object.values(INSTANCE);
const CHANGE_FIELDS = 9;
const CONNECTION = 0;
/** Connections, heartbeats and tombstones. Persistent instances come from the log alone. */
const REPLICATED_KINDS = 3;

function areChanges(changes: unknown): boolean {
  if (!Array.isArray(changes)) return false;
  for (let at = 0; at < changes.length; ) {
    const kind = changes[at + 1];
    const count = changes[at + 8];
    const isSound =
      isText(changes[at]) &&
      isBelow(kind, REPLICATED_KINDS) &&
      isFlag(changes[at + 2]) &&
      isServiceKey(changes[at + 3]) &&
      isWhole(changes[at + 4]) &&
      isTime(changes[at + 5]) &&
      isWhole(changes[at + 6]) &&
      isFlag(changes[at + 7]) &&
      isBelow(count, kind === CONNECTION ? changes.length : 2);
    if (!isSound) return false;
    at += CHANGE_FIELDS;
    for (let instance = 0; instance < count; instance++)
      for (const check of INSTANCE_FIELDS) if (!check(changes[at++])) return false;
  }
  return true;
}

const areWhole = listOf(isWhole);
const isOwner = objectOf({ node: isText, epoch: isText });
const areManifests = listOf((one) => Array.isArray(one) && isBelow(one[0], BUCKETS) && areWhole(one[1]));

const LETTER: Record<keyof Letter, Check> = {
  epoch: isText,
  phase: (value) => value === "loading" || value === "ready" || value === "leaving",
  informed: isFlag,
  clockMs: isTime,
  offers: listOf(objectOf({ owner: isOwner, sequence: isWhole, whole: isFlag, direct: isFlag })),
  wants: listOf(isText),
  watched: optional((value) => value instanceof Uint8Array && value.length === WATCHED_BYTES),
  parts: listOf(
    objectOf({
      owner: isOwner,
      sequence: isWhole,
      silentMs: isTime,
      changes: areChanges,
      digest: optional(isWhole),
      manifests: areManifests,
    }),
  ),
};

/** Throws, naming the field, before any of the letter has been acted on. */
export function checkedLetter(data: unknown): Letter {
  const field = firstBadField(data, LETTER);
  if (field) throw new ServerError("invalid", `the letter is malformed in "${field}"`);
  return data as Letter;
}

const areVerdicts = listOf((value) => {
  const { type, digests, missing } = (value ?? {}) as Record<string, unknown>;
  if (type === "differs") return areWhole(digests) && (digests as number[]).length === BUCKETS;
  return type === "lacks" ? areManifests(missing) : type === "taken" || type === "stale";
});

export function isReceipt(data: unknown): data is Receipt {
  return areVerdicts(data);
}
