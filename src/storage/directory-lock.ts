import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { ServerError } from "../base/errors.js";
import { LocalFileSystem, PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE } from "./local-file-system.js";

export interface DirectoryLock {
  release(): void;
}

// The package has no types. Its version is pinned, as 1.6 needs a newer Node-API than Node.js 20 has.
const native: { tryLock(descriptor: number): boolean } = createRequire(import.meta.url)(
  "fs-native-extensions",
);

export const LOCK_NAME = "lock";

function createDurably(directory: string): void {
  if (fs.existsSync(directory)) return;
  const parent = path.dirname(directory);
  if (parent !== directory) createDurably(parent);
  fs.mkdirSync(directory, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
  new LocalFileSystem(parent).sync();
}

/** Creates the directory if need be. The system releases the lock when its holder dies, however it dies. */
export function lockDirectory(dataDir: string): DirectoryLock {
  const directory = path.resolve(dataDir);
  let descriptor: number | undefined;
  try {
    createDurably(directory);
    const opened = fs.openSync(path.join(directory, LOCK_NAME), "a", PRIVATE_FILE_MODE);
    descriptor = opened;
    if (!native.tryLock(opened))
      throw new Error("another node is using it. Stop that node, or give another --data-dir");
    return { release: (): void => fs.closeSync(opened) };
  } catch (cause) {
    if (descriptor !== undefined) fs.closeSync(descriptor);
    const message = `cannot use ${directory} as the data directory: ${(cause as Error).message}`;
    throw new ServerError("cannot-start", message, { cause });
  }
}
