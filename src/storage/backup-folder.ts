import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { NodeId } from "../model/member.js";
import { saveBackup } from "./backup-saving.js";
import { freeBytesAt, PRIVATE_DIRECTORY_MODE } from "./local-file-system.js";

const NAME =
  /^muster-(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d\.\d{3}Z)-([0-9a-f]+)\.backup(\.[0-9a-f]{8}\.unfinished)?$/;

interface Found {
  path: string;
  madeAtMs: number;
  whole: boolean;
}

/**
 * One node's scheduled backups. It knows its own by its id in their names, so nodes can share a folder,
 * and a node that comes back empty, with a new id, never ages out the backups that would restore it.
 */
export class BackupFolder {
  constructor(
    private readonly folder: string,
    private readonly nodeId: NodeId,
    /** On the disk of this directory, a backup must leave this much free. */
    private readonly spared: { dataDir: string; bytes: number },
  ) {}

  async newestMs(): Promise<number | undefined> {
    return (await this.list()).find(({ whole }) => whole)?.madeAtMs;
  }

  /** Resolves to the path. */
  async add(madeAtMs: number, bytes: AsyncIterable<Uint8Array>): Promise<string> {
    for (const { path, whole } of await this.list()) if (!whole) await rm(path, { force: true });
    const time = new Date(madeAtMs).toISOString().replaceAll(":", "-");
    const path = join(this.folder, `muster-${time}-${this.nodeId}.backup`);
    const [ours, data] = await Promise.all([stat(this.folder), stat(this.spared.dataDir)]);
    await saveBackup(path, ours.dev === data.dev ? this.sparing(bytes) : bytes);
    return path;
  }

  /** The latest is named, as after a step of the clock it need not look the newest. */
  async prune(keep: number, latestPath: string): Promise<void> {
    const others = (await this.list()).filter(({ path }) => path !== latestPath);
    for (const { path } of others.slice(keep - 1)) await rm(path, { force: true });
  }

  private async *sparing(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const piece of bytes) {
      if (freeBytesAt(this.folder) - piece.length < this.spared.bytes)
        throw new Error("it would leave too little room on the disk of the data directory");
      yield piece;
    }
  }

  /** Newest first. */
  private async list(): Promise<Found[]> {
    await mkdir(this.folder, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
    return (await readdir(this.folder, { withFileTypes: true }))
      .flatMap((entry): Found[] => {
        const [, hour, minute, second, nodeId, unfinished] = NAME.exec(entry.name) ?? [];
        const madeAtMs = Date.parse(`${hour}:${minute}:${second}`);
        if (nodeId !== this.nodeId || !entry.isFile() || Number.isNaN(madeAtMs)) return [];
        return [{ path: join(this.folder, entry.name), madeAtMs, whole: !unfinished }];
      })
      .sort((a, b) => b.madeAtMs - a.madeAtMs);
  }
}
