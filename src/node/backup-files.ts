import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { quote, ServerError } from "../base/errors.js";
import { foundingMembership } from "../members/changes.js";
import { randomId } from "../members/ids.js";
import { FEATURE_LEVEL } from "../model/member.js";
import type { FileSystem } from "../model/storage.js";
import { BackupFile, type BackupHeader, beginsAsBackup } from "../storage/backup-format.js";
import { saveBackup } from "../storage/backup-saving.js";
import { LOCK_NAME, lockDirectory } from "../storage/directory-lock.js";
import { LocalFileSystem } from "../storage/local-file-system.js";
import { addSegment } from "../storage/log-appender.js";
import { markFormat } from "../storage/recovery.js";
import { writeSnapshot } from "../storage/snapshot-files.js";
import { unseededRandom } from "./random.js";

export type BackupFacts = BackupHeader & { bytes: number };

/** What a new volume has, and what a node leaves that could not start. */
const NO_DATA = ["lost+found", LOCK_NAME];
/** The node records its real address as soon as it leads. */
const UNKNOWN_ADDRESS = "restored.invalid:1";

function withVerified(path: string, use?: (backup: BackupFile) => void, name?: string): BackupFacts {
  const backup = new BackupFile(path, name);
  try {
    backup.verify();
    use?.(backup);
    return { ...backup.header, bytes: backup.bytes };
  } finally {
    backup.close();
  }
}

/** Replaces an earlier backup at that path, once the new one has been read back whole, and nothing else. */
export async function receiveBackup(path: string, download: AsyncIterable<Uint8Array>): Promise<BackupFacts> {
  if (!existsSync(dirname(path))) throw new ServerError("invalid", `there is no folder ${dirname(path)}`);
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && !(found.isFile() && (found.size === 0 || beginsAsBackup(path))))
    throw new ServerError("invalid", `${path} exists and is not a backup; name another file`);
  let facts: BackupFacts | undefined;
  await saveBackup(path, download, (unfinished) => {
    facts = withVerified(unfinished, undefined, "what the server sent");
  });
  return facts as BackupFacts;
}

function checkLevel(path: string, { featureLevel, version }: BackupHeader): void {
  if (featureLevel <= FEATURE_LEVEL) return;
  throw new ServerError(
    "invalid",
    `${path} uses feature level ${featureLevel}, and this release stops at ${FEATURE_LEVEL}; ` +
      `restore it with release ${version} or later`,
  );
}

/** Throws what a restore would throw about the file. */
export function checkBackup(path: string): BackupFacts {
  return withVerified(path, ({ header }) => checkLevel(path, header));
}

function dataIn(dataDir: string): string[] {
  return readdirSync(dataDir).filter((name) => !NO_DATA.includes(name));
}

function checkEmpty(dataDir: string): void {
  const [name] = dataIn(dataDir);
  if (name === undefined) return;
  throw new ServerError(
    "invalid",
    `${dataDir} is not empty (it holds ${quote(name)}); move it aside, or name another folder`,
  );
}

/** The backup names no member, and both ids are new: the old cluster can neither lead this node nor be led by it. */
function found(files: FileSystem, backup: BackupFile): void {
  const { index, term, featureLevel } = backup.header;
  const nodeId = randomId(unseededRandom);
  const membership = foundingMembership([{ id: nodeId, address: UNKNOWN_ADDRESS, featureLevel }]);
  const founding = { clusterId: randomId(unseededRandom), membership };
  // The mark comes first and the log last, so that no node starts from a restore that a crash cut short.
  markFormat(files);
  writeSnapshot(files, { index, term, membership, complete: true }, backup.chunks());
  const state = { nodeId, founding, term, votedFor: null, commitIndex: index };
  addSegment(files, { segments: [], end: 0, lastIndex: index, state });
}

/** Makes an empty directory that of the only voter of a new cluster, with the backup's data. */
export function restoreBackup(path: string, dataDir: string): BackupFacts {
  return withVerified(path, (backup) => {
    checkLevel(path, backup.header);
    const files = new LocalFileSystem(dataDir);
    // Locking would leave a file in a folder that was never a node's.
    if (existsSync(dataDir) && !existsSync(files.pathOf(LOCK_NAME))) checkEmpty(dataDir);
    const lock = lockDirectory(dataDir);
    try {
      checkEmpty(dataDir);
      try {
        found(files, backup);
      } catch (error) {
        for (const name of dataIn(dataDir)) files.remove(name);
        throw error;
      }
    } finally {
      lock.release();
    }
  });
}
