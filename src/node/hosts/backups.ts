import type { HostContext, Hosted } from "./host.js";

/** A node without a backup folder loads none of this, and has none of its metrics. */
export async function hostBackups(context: HostContext): Promise<Hosted | undefined> {
  const { backupDir } = context.settings;
  if (backupDir === undefined) return undefined;
  const { BackupSchedule } = await import("./backup-schedule.js");
  return new BackupSchedule(context, backupDir);
}
