/**
 * One flat directory. Calls block unless they take a callback, and throw what the system reports.
 * After a power cut, only what a `sync` covered is certain: each later sector and directory change
 * may or may not be there.
 */
export interface FileSystem {
  /** Where an operator finds a file, or the directory itself for the empty name. */
  pathOf(name: string): string;
  list(): string[];
  /** Fails if the name is taken. */
  create(name: string): OpenFile;
  /** The file stays readable after its name has been removed. */
  open(name: string): OpenFile;
  rename(from: string, to: string): void;
  /** Does nothing if there is no such file. */
  remove(name: string): void;
  /** Makes creations, renames and removals durable. */
  sync(): void;
  /** `rename` and then `sync`, off this thread. A failure is thrown from the event loop. */
  renameAndSyncLater(from: string, to: string, done: () => void): void;
  freeBytes(): number;
}

export interface OpenFile {
  size(): number;
  /** Returns a buffer of its own, which is short only at the end of the file. */
  read(position: number, length: number): Buffer;
  write(position: number, bytes: Uint8Array): void;
  /** Makes the content and the size durable. */
  sync(): void;
  /** `sync`, off this thread. A failure is thrown from the event loop. */
  syncLater(done: () => void): void;
  close(): void;
}

/** The most that a disk is trusted to write all or nothing of. */
export const SECTOR_BYTES = 512;
