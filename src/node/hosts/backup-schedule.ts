import { resolve } from "node:path";
import { addAbortSignal } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { openBackup } from "../../operations/backup-stream.js";
import { counter, gauge } from "../../runtime/metrics.js";
import { BackupFolder } from "../../storage/backup-folder.js";
import type { HostContext, Hosted } from "./host.js";

const RETRY_MS = 60_000;
const READY_POLL_MS = 100;
/** Of the data directory's reserve: a backup must never be what makes the node refuse writes. */
const SPARED_RESERVES = 2;

/** Writes a backup each interval, counted from the newest in the folder, so restarts neither skip nor add one. */
export class BackupSchedule implements Hosted {
  private lastSuccessMs = 0;
  private failures = 0;
  private readonly stopping = new AbortController();
  private writing: Promise<unknown> | undefined;

  constructor(
    private readonly context: HostContext,
    private readonly path: string,
  ) {
    const { metrics, settings } = context;
    gauge(
      metrics,
      "muster_backup_last_success_timestamp_seconds",
      "When the newest scheduled backup was taken, or 0",
      () => this.lastSuccessMs / 1000,
    );
    gauge(
      metrics,
      "muster_backup_interval_seconds",
      "Time between scheduled backups",
      () => settings.backupIntervalMs / 1000,
    );
    counter(metrics, "muster_backup_failures_total", "Scheduled backups that failed", () => this.failures);
    void this.run().catch((error: unknown) => {
      if (!this.stopping.signal.aborted) throw error;
    });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.writing?.catch(() => {});
  }

  private async run(): Promise<never> {
    const { world, settings, consensus } = this.context;
    const { dataDir, diskReserveMb, backupIntervalMs } = settings;
    const wait = (ms: number): Promise<void> => sleep(ms, undefined, { signal: this.stopping.signal });
    while (world.status.isArriving || !consensus().view) await wait(READY_POLL_MS);
    const spared = { dataDir, bytes: SPARED_RESERVES * diskReserveMb * 2 ** 20 };
    const folder = new BackupFolder(resolve(this.path), consensus().view?.nodeId as string, spared);
    // If the folder cannot be read, the first backup reports why.
    this.lastSuccessMs = (await folder.newestMs().catch(() => 0)) ?? 0;
    for (;;) {
      const dueInMs = this.lastSuccessMs + backupIntervalMs - world.clock.wallMs();
      await wait(Math.max(0, Math.min(dueInMs, backupIntervalMs)));
      try {
        await this.backUp(folder);
      } catch (error) {
        this.stopping.signal.throwIfAborted();
        this.failures++;
        world.log.error(
          { backupDir: this.path, reason: (error as Error).message },
          "a scheduled backup failed",
        );
        await wait(Math.min(RETRY_MS, backupIntervalMs));
      }
    }
  }

  private async backUp(folder: BackupFolder): Promise<void> {
    const { world, settings, consensus } = this.context;
    const backup = await openBackup(world, consensus());
    const madeAtMs = world.clock.wallMs();
    // An abort may come before anything reads it; the reader is told all the same.
    addAbortSignal(this.stopping.signal, backup).on("error", () => {});
    const writing = folder.add(madeAtMs, backup).finally(() => backup.destroy());
    this.writing = writing;
    const file = await writing;
    this.lastSuccessMs = madeAtMs;
    world.log.info({ file }, "wrote a backup");
    await folder.prune(settings.backupKeep, file);
  }
}
