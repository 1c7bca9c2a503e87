import fs from "node:fs";
import path from "node:path";
import type { FileSystem, OpenFile } from "../model/storage.js";

/** The log and the snapshots hold configs and password hashes. */
export const PRIVATE_FILE_MODE = 0o600;
export const PRIVATE_DIRECTORY_MODE = 0o700;

/** Windows cannot sync a directory. */
const SYNCS_DIRECTORIES = process.platform !== "win32";

/** Errors of calls on a descriptor do not say which file it was. */
function naming(file: string, error: unknown): unknown {
  (error as Error).message += ` '${file}'`;
  return error;
}

function orThrow(file: string, done: () => void): (error: Error | null) => void {
  return (error) => {
    if (error) throw naming(file, error);
    done();
  };
}

class LocalFile implements OpenFile {
  private readonly descriptor: number;

  constructor(
    private readonly path: string,
    flags: string,
  ) {
    this.descriptor = fs.openSync(path, flags, PRIVATE_FILE_MODE);
  }

  size(): number {
    return this.attempt(() => fs.fstatSync(this.descriptor).size);
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    let filled = 0;
    while (filled < length) {
      const count = this.attempt(() =>
        fs.readSync(this.descriptor, bytes, filled, length - filled, position + filled),
      );
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  }

  write(position: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      done += this.attempt(() =>
        fs.writeSync(this.descriptor, bytes, done, bytes.length - done, position + done),
      );
    }
  }

  sync(): void {
    this.attempt(() => fs.fdatasyncSync(this.descriptor));
  }

  syncLater(done: () => void): void {
    fs.fdatasync(this.descriptor, orThrow(this.path, done));
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }

  private attempt<Value>(call: () => Value): Value {
    try {
      return call();
    } catch (error) {
      throw naming(this.path, error);
    }
  }
}

export function freeBytesAt(place: string): number {
  const { bavail, bsize } = fs.statfsSync(place);
  return bavail * bsize;
}

export function openToRead(file: string): OpenFile {
  return new LocalFile(file, "r");
}

export async function syncDirectory(directory: string): Promise<void> {
  if (!SYNCS_DIRECTORIES) return;
  const handle = await fs.promises.open(directory, "r");
  await handle.sync().finally(() => handle.close());
}

export class LocalFileSystem implements FileSystem {
  constructor(private readonly directory: string) {}

  pathOf(name: string): string {
    return path.resolve(this.directory, name);
  }

  list(): string[] {
    return fs.readdirSync(this.directory);
  }

  create(name: string): OpenFile {
    return new LocalFile(this.pathOf(name), "wx+");
  }

  open(name: string): OpenFile {
    return new LocalFile(this.pathOf(name), "r+");
  }

  rename(from: string, to: string): void {
    fs.renameSync(this.pathOf(from), this.pathOf(to));
  }

  remove(name: string): void {
    fs.rmSync(this.pathOf(name), { force: true });
  }

  sync(): void {
    if (!SYNCS_DIRECTORIES) return;
    const descriptor = fs.openSync(this.directory, "r");
    try {
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  renameAndSyncLater(from: string, to: string, done: () => void): void {
    const sync = (): void => {
      const descriptor = fs.openSync(this.directory, "r");
      fs.fsync(descriptor, (error) => fs.close(descriptor, () => orThrow(this.directory, done)(error)));
    };
    fs.rename(this.pathOf(from), this.pathOf(to), orThrow(this.directory, SYNCS_DIRECTORIES ? sync : done));
  }

  freeBytes(): number {
    return freeBytesAt(this.directory);
  }
}
