import { isDeepStrictEqual } from "node:util";
import { quote } from "../base/errors.js";
import {
  type ConfigDetails,
  type ConfigKey,
  configName,
  type GrayRule,
  grayName,
  MAX_GRAY_VERSIONS,
  type Origin,
  type Version,
  versionNamed,
} from "../model/config.js";
import {
  type ConfigCommandBody,
  type ConfigWrite,
  type ImportPolicy,
  NO_VERSION,
  type Refusal,
} from "../model/config-commands.js";
import { type ConfigChange, freeTextBytes, type History } from "./history.js";
import type { Namespaces } from "./namespaces.js";
import { contentOf, type Head, totalsOf } from "./rows.js";
import type { Tables } from "./tables.js";

const GRAY_KINDS_BY_PRECEDENCE = ["ips", "tag", "labels", undefined];

function byPrecedence({ gray: a }: Version, { gray: b }: Version): number {
  const byKind = GRAY_KINDS_BY_PRECEDENCE.indexOf(a?.kind) - GRAY_KINDS_BY_PRECEDENCE.indexOf(b?.kind);
  return byKind || (grayName(a as GrayRule) < grayName(b as GrayRule) ? -1 : 1);
}

function mergeDetails(kept: ConfigDetails | undefined, given: ConfigDetails): ConfigDetails {
  const merged = { ...kept };
  for (const field in given) {
    const value = given[field as keyof ConfigDetails];
    if (value?.length === 0) delete merged[field as keyof ConfigDetails];
    else if (value) Object.assign(merged, { [field]: value });
  }
  return merged;
}

function describe(key: ConfigKey): string {
  const { namespace, group, dataId } = configName(key);
  return `config ${quote(dataId)} of group ${quote(group)} in namespace ${quote(namespace)}`;
}

function refuse(code: Refusal["code"], key: ConfigKey, reason: string): Refusal {
  return { code, message: `${describe(key)} ${reason}` };
}

function refusalUnless(
  md5: string | undefined,
  key: ConfigKey,
  version: Version | undefined,
): Refusal | undefined {
  if (md5 === undefined || md5 === (version?.md5 ?? NO_VERSION)) return undefined;
  return refuse("conflict", key, `has changed: its MD5 is not ${quote(md5)}`);
}

function refusalOf(write: Omit<ConfigWrite, "content">, versions: Version[]): Refusal | undefined {
  const name = write.gray && grayName(write.gray);
  const current = versionNamed(versions, name);
  if (current && write.ifAbsent)
    return refuse(
      "conflict",
      write.key,
      name ? `has a gray version ${quote(name)} already` : "exists already",
    );
  if (current) return refusalUnless(write.casMd5 || undefined, write.key, current);
  if (write.gray && versions.filter(({ gray }) => gray).length >= MAX_GRAY_VERSIONS) {
    return refuse("conflict", write.key, `has ${MAX_GRAY_VERSIONS} gray versions, which is the limit`);
  }
  return undefined;
}

/** Decides what each command does to a config's versions. */
export class Configs {
  constructor(
    private readonly tables: Tables,
    private readonly history: History,
    private readonly namespaces: Namespaces,
    private readonly changed: (change: ConfigChange) => void,
  ) {}

  publish(writes: ConfigWrite[], origin: Origin): Refusal | undefined {
    for (const write of writes) {
      const isConditional = write.casMd5 || write.ifAbsent || write.gray;
      const refusal = isConditional && refusalOf(write, this.versionsOf(write.key));
      if (refusal) return refusal;
    }
    for (const write of writes) this.write(write, origin);
    return undefined;
  }

  import(writes: ConfigWrite[], policy: ImportPolicy, origin: Origin): boolean[] {
    const made: boolean[] = [];
    for (const write of writes) {
      const isFree = policy === "overwrite" || !versionNamed(this.versionsOf(write.key));
      made.push(isFree);
      if (isFree) this.write(write, origin);
      else if (policy === "abort") break;
    }
    return made;
  }

  remove(key: ConfigKey, gray: string | undefined, origin: Origin): void {
    for (const before of this.versionsOf(key)) {
      if (gray === undefined || (before.gray && grayName(before.gray) === gray)) {
        this.replace(this.tables.get("heads", key), { key, origin, before, after: undefined });
      }
    }
  }

  promote({ key, gray, replaces, grayMd5, origin }: ConfigCommandBody<"promote">): Refusal | undefined {
    const head = this.tables.get("heads", key);
    const promoted = head && versionNamed(head.versions, gray);
    if (!promoted) return refuse("not-found", key, `has no gray version ${quote(gray)}`);
    const before = versionNamed(head.versions);
    const refusal = refusalUnless(replaces, key, before) ?? refusalUnless(grayMd5, key, promoted);
    if (refusal) return refusal;
    const { gray: _rule, ...version } = promoted;
    const after = { ...version, modifiedMs: origin.timeMs };
    this.replace(head, { key, origin, before, after });
    this.remove(key, gray, origin);
    return undefined;
  }

  rollback({ key, revisionId, to, replaces, origin }: ConfigCommandBody<"rollback">): Refusal | undefined {
    const revision = this.tables.get("revisions", revisionId);
    if (revision?.key !== key) return refuse("not-found", key, `has no revision ${revisionId}`);
    const rule = (revision.before ?? revision.after)?.gray;
    const name = rule && grayName(rule);
    const overtaken = refusalUnless(replaces, key, versionNamed(this.versionsOf(key), name));
    if (overtaken) return overtaken;
    const target = revision[to];
    if (!target) {
      this.remove(key, name, origin);
      return undefined;
    }
    const write = { ...target, key, content: contentOf(this.tables, target) };
    const refusal = refusalOf(write, this.versionsOf(key));
    if (!refusal) this.write(write, origin, target);
    return refusal;
  }

  private versionsOf(key: ConfigKey): Version[] {
    return this.tables.get("heads", key)?.versions ?? [];
  }

  /** What the write leaves out comes from `basis`, or else from the version it replaces or will shadow. */
  private write(write: ConfigWrite, origin: Origin, basis?: Version): void {
    const { key, content, md5, gray } = write;
    const head = this.tables.get("heads", key);
    const versions = head?.versions ?? [];
    const before = versionNamed(versions, gray && grayName(gray));
    const inherited = basis ?? before ?? versionNamed(versions);
    // Bytes are compared too, as two contents with one MD5 are easy to make.
    const twin = versions.find((other) => other.md5 === md5 && contentOf(this.tables, other).equals(content));
    const after: Version = {
      contentId: twin?.contentId ?? totalsOf(this.tables).lastRevisionId + 1,
      contentBytes: content.length,
      md5,
      type: write.type ?? inherited?.type ?? "text",
      encryptedDataKey: write.encryptedDataKey,
      details: mergeDetails(inherited?.details, write.details),
      modifiedMs: origin.timeMs,
    };
    if (gray) after.gray = gray;
    // Frameworks republish their metadata at every start, which would bury the real history.
    if (twin && before && isDeepStrictEqual({ ...after, modifiedMs: before.modifiedMs }, before)) return;
    if (!twin) this.tables.put("contents", after.contentId, content, content.length + freeTextBytes(after));
    this.replace(head, { key, origin, before, after });
  }

  /** The one place where a version comes, goes or gives way to another. */
  private replace(stored: Head | undefined, change: ConfigChange): void {
    const { key, origin, before, after } = change;
    const totals = { ...totalsOf(this.tables) };
    const replacedName = before?.gray && grayName(before.gray);
    const replaced = before && versionNamed(stored?.versions ?? [], replacedName);
    const versions = stored?.versions.filter((version) => version !== replaced) ?? [];
    if (after) versions.push(after);
    const head: Head = {
      id: stored?.id ?? ++totals.lastConfigId,
      created: stored?.versions.length ? stored.created : origin,
      versions: versions.sort(byPrecedence),
      firstSequence: stored?.firstSequence ?? 0,
      nextSequence: stored?.nextSequence ?? 0,
      historyBytes: stored?.historyBytes ?? 0,
    };
    if (!stored) this.tables.put("keysById", head.id, key);
    const mainVersionsAdded = Number(!!after && !after.gray) - Number(!!before && !before.gray);
    if (mainVersionsAdded !== 0) {
      totals.configCount += mainVersionsAdded;
      this.namespaces.countConfigs(configName(key).namespace, mainVersionsAdded);
    }
    this.history.record(head, totals, change);
    this.tables.put("totals", 0, totals);
    this.changed(change);
  }
}
