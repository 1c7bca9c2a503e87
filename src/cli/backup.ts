import { Command, Option } from "commander";
import type { BackupFacts } from "../node/backup-files.js";
import { type AdminFlags, withAdminFlags } from "./admin.js";
import { downloadBackup } from "./backup-download.js";
import { interruption } from "./everyday.js";

function describe({ clusterId, createdAtMs, index, version, bytes }: BackupFacts): string {
  const when = new Date(createdAtMs).toISOString();
  return `cluster ${clusterId} as of ${when} (log index ${index}, release ${version}, ${bytes} bytes)`;
}

async function backUp(
  file: string,
  { server, address, username }: AdminFlags & { server?: string },
): Promise<void> {
  const { receiveBackup } = await import("../node/backup-files.js");
  // Ending by a failure, and not at once, removes the unfinished file.
  const pieces = downloadBackup({ address: server ?? address, username }, interruption());
  const facts = await receiveBackup(file, pieces);
  console.log(`${file} holds ${describe(facts)}.`);
}

async function restore(
  file: string,
  { dataDir, check }: { dataDir?: string; check?: boolean },
): Promise<void> {
  const { checkBackup, restoreBackup } = await import("../node/backup-files.js");
  if (check) {
    console.log(`${file} is whole. It holds ${describe(checkBackup(file))}.`);
    return;
  }
  if (!dataDir) throw new Error("give --data-dir, or --check to only read the backup through");
  console.log(`${dataDir} now holds the data of ${describe(restoreBackup(file, dataDir))}.`);
  console.log(
    "Its node is the only voter of a new cluster. Start it, then any others with empty data directories:\n" +
      "a second restore would make a second cluster.",
  );
}

export function backupCommand(): Command {
  return withAdminFlags(new Command("backup"))
    .description("save everything durable of a running cluster in a file")
    .argument("<file>", "an earlier backup there is replaced once the new one is whole")
    .option("--server <host:port|url>", "the same as --address")
    .action(backUp);
}

export function restoreCommand(): Command {
  return new Command("restore")
    .description(
      "fill an empty data directory from a backup, for a standalone node or the first of a new cluster",
    )
    .argument("<file>", "the backup")
    .addOption(new Option("--data-dir <folder>", "missing or empty").env("MUSTER_DATA_DIR"))
    .option("--check", "only read the backup through, and say what it holds")
    .action(restore);
}
