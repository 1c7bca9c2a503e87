import { integer, milliseconds, setting, text } from "./setting.js";

export const BACKUP_SETTINGS = {
  backupDir: setting<string | undefined>({
    description: "Folder in which this node writes scheduled backups; best on another disk",
    kind: text("path"),
    default: undefined,
  }),
  backupIntervalMs: setting({
    description: "Time between scheduled backups",
    kind: milliseconds(100),
    default: 3_600_000,
  }),
  backupKeep: setting({
    description: "Scheduled backups that this node keeps; it removes its own older ones",
    kind: integer("count", 1, 100_000),
    default: 48,
  }),
};
