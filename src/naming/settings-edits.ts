import { LIMITS } from "../base/limits.js";
import {
  type CheckerEdit,
  type ClusterChange,
  type ClusterSettings,
  defaultClusterSettings,
  type HealthChecker,
  type ServiceSettings,
  type SettingsEdit,
} from "../model/service-settings.js";

/* An edit is laid over what is held when it is applied, so no edit that came between is lost. */

/** Undefined if it would be too long. */
function editedJson(
  held: string,
  edit: Pick<SettingsEdit, "metadataJson" | "metadataPatch">,
): string | undefined {
  const json = edit.metadataJson ?? held;
  if (edit.metadataPatch === undefined) return json;
  const entries = Object.entries<string | null>({
    ...JSON.parse(json),
    ...JSON.parse(edit.metadataPatch),
  }).filter((entry): entry is [string, string] => entry[1] !== null);
  const characters = entries.reduce((sum, [key, value]) => sum + key.length + value.length, 0);
  return characters > LIMITS.metadataCharacters ? undefined : JSON.stringify(Object.fromEntries(entries));
}

/**
 * No route shows a password, so one that is left out is kept. It is kept only for the same user and statement,
 * or whoever may edit the cluster could run any statement without knowing it.
 */
function withPassword(given: CheckerEdit, held: HealthChecker): HealthChecker | undefined {
  if (given.type !== "MYSQL") return given;
  if (typeof given.pwd === "string" || held.type !== "MYSQL" || held.pwd === "")
    return { ...given, pwd: given.pwd ?? "" };
  return given.user === held.user && given.cmd === held.cmd ? held : undefined;
}

export function editedSettings(
  held: ServiceSettings | undefined,
  edit: SettingsEdit,
): ServiceSettings | "too-large" {
  const metadataJson = editedJson(held?.metadataJson ?? "{}", edit);
  if (metadataJson === undefined) return "too-large";
  const protectThreshold = edit.protectThreshold ?? held?.protectThreshold ?? 0;
  return { protectThreshold, metadataJson, ephemeral: edit.ephemeral };
}

export function editedCluster(
  stored: ClusterSettings | undefined,
  change: ClusterChange,
): ClusterSettings | "too-large" | "password-needed" {
  const held = stored ?? defaultClusterSettings(change.name);
  const checker = change.checker ? withPassword(change.checker, held.checker) : held.checker;
  if (!checker) return "password-needed";
  const metadataJson = editedJson(held.metadataJson, change);
  if (metadataJson === undefined) return "too-large";
  return {
    name: held.name,
    checker,
    checkPort: change.checkPort ?? held.checkPort,
    useInstancePort: change.useInstancePort ?? held.useInstancePort,
    metadataJson,
  };
}
