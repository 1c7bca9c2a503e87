import { ACCESS_SETTINGS } from "./access.js";
import { BACKUP_SETTINGS } from "./backup.js";
import { CLUSTER_SETTINGS } from "./cluster.js";
import { DISCOVERY_SETTINGS } from "./discovery.js";
import { EVENT_SETTINGS } from "./events.js";
import { HTTP_SETTINGS } from "./http.js";
import { LIMIT_SETTINGS } from "./limits.js";
import { PROBE_SETTINGS } from "./probes.js";
import { PROCESS_SETTINGS } from "./process.js";
import type { Given, Setting } from "./setting.js";
import { TLS_SETTINGS } from "./tls.js";

/** Every setting. The options of `startServer`, the flags, the variables and the reference page come from here. */
export const SETTINGS = {
  ...PROCESS_SETTINGS,
  ...CLUSTER_SETTINGS,
  ...BACKUP_SETTINGS,
  ...DISCOVERY_SETTINGS,
  ...PROBE_SETTINGS,
  ...HTTP_SETTINGS,
  ...ACCESS_SETTINGS,
  ...TLS_SETTINGS,
  ...LIMIT_SETTINGS,
  ...EVENT_SETTINGS,
};

export type SettingName = keyof typeof SETTINGS;

/** As given or defaulted, before the defaults that depend on the machine are worked out. */
export type GivenSettings = Given<typeof SETTINGS>;

export const SETTING_ROWS = Object.entries(SETTINGS) as [SettingName, Setting<unknown>][];

export function variableOf(name: string): string {
  return `MUSTER_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

export function defaultTextOf(row: Setting<unknown>): string {
  return row.defaultText ?? (String(row.default ?? "") || "none");
}
