import { pack, unpack } from "msgpackr";
import type { Clock, Timer } from "../base/clock.js";
import type { SnapshotMeta } from "../model/raft.js";
import type { SnapshotReader, SnapshotStore, SnapshotWriter } from "../model/raft-ports.js";
import type { FileSystem, OpenFile } from "../model/storage.js";
import { BlockReader, blockEncoder } from "./blocks.js";
import { checkFormat, createAtomically, damaged, FORMAT_VERSION, UNFINISHED } from "./format.js";
import { CHECK_PERIOD_MS, fitted } from "./free-space.js";

/* A header block, a block for each chunk, and an end block, without which a cut file would look whole. */
export const SNAPSHOT_NAME = "snapshot";
const CHUNK = 1;
const END = 2;

interface SnapshotHeader {
  format: number;
  meta: SnapshotMeta;
}

class Chunks {
  readonly meta: SnapshotMeta;
  private readonly blocks: BlockReader;

  constructor(
    private readonly files: FileSystem,
    file: OpenFile,
  ) {
    this.blocks = new BlockReader(file);
    const header: SnapshotHeader = unpack(this.nextBody());
    checkFormat(files, SNAPSHOT_NAME, header.format);
    this.meta = header.meta;
  }

  next(): Buffer | undefined {
    const body = this.nextBody();
    return body[0] === END ? undefined : body.subarray(1);
  }

  private nextBody(): Buffer {
    const body = this.blocks.next();
    if (!body) throw damaged(this.files, SNAPSHOT_NAME, `is damaged at byte ${this.blocks.position}`);
    return body;
  }
}

function inspect<Finding>(files: FileSystem, look: (chunks: Chunks, file: OpenFile) => Finding): Finding {
  const file = files.open(SNAPSHOT_NAME);
  try {
    return look(new Chunks(files, file), file);
  } finally {
    file.close();
  }
}

/** Reads the whole snapshot, so that damage stops start-up before anything is served. */
export function verifySnapshot(files: FileSystem): SnapshotMeta {
  return inspect(files, (chunks) => {
    while (chunks.next());
    return chunks.meta;
  });
}

/** A guess from the stored one. A complete one says nothing: the next leaves out what the stores hold. */
export function nextSnapshotBytes(files: FileSystem): number {
  if (!files.list().includes(SNAPSHOT_NAME)) return 0;
  return inspect(files, ({ meta }, file) => (meta.complete ? 0 : file.size()));
}

/** Turns a snapshot's parts into blocks. */
class Encoder {
  private readonly block = blockEncoder();

  header(meta: SnapshotMeta): Buffer {
    return this.block(pack({ format: FORMAT_VERSION, meta } satisfies SnapshotHeader));
  }

  chunk(chunk: Uint8Array): Buffer {
    return this.block(Uint8Array.of(CHUNK), chunk);
  }

  end(): Buffer {
    return this.block(Uint8Array.of(END));
  }
}

/** Blocks until it is done, so it is for a directory whose node does not run. */
export function writeSnapshot(files: FileSystem, meta: SnapshotMeta, chunks: Iterable<Uint8Array>): void {
  function* blocks(): Generator<Buffer> {
    const encoder = new Encoder();
    yield encoder.header(meta);
    for (const chunk of chunks) yield encoder.chunk(chunk);
    yield encoder.end();
  }
  createAtomically(files, SNAPSHOT_NAME, blocks());
}

class UnfinishedSnapshot implements SnapshotWriter {
  /** Made by the first write, as a quota may refuse even an empty file. */
  private file: OpenFile | undefined;
  private readonly encoder = new Encoder();
  private readonly unwritten: Buffer[];
  private end = 0;
  private retry: Timer | undefined;
  private syncing = false;
  private aborted = false;

  constructor(
    private readonly files: FileSystem,
    private readonly clock: Clock,
    private readonly name: string,
    meta: SnapshotMeta,
  ) {
    this.unwritten = [this.encoder.header(meta)];
  }

  /** Each chunk is synced, as one great sync at the end would hold up the log's. */
  append(chunk: Uint8Array, done: () => void): void {
    this.unwritten.push(this.encoder.chunk(chunk));
    this.flush(done);
  }

  commit(done: () => void): void {
    this.unwritten.push(this.encoder.end());
    this.flush(() => {
      this.file?.close();
      this.files.renameAndSyncLater(this.name, SNAPSHOT_NAME, done);
    });
  }

  abort(): void {
    this.aborted = true;
    this.retry?.cancel();
    if (!this.syncing) this.discard();
  }

  /** Waits for room: a node that exited instead would find the same snapshot due at its next start. */
  private flush(done: () => void): void {
    const isWritten = fitted(() => {
      this.file ??= this.files.create(this.name);
      for (let block = this.unwritten[0]; block; block = this.unwritten[0]) {
        this.file.write(this.end, block);
        this.end += block.length;
        this.unwritten.shift();
      }
    });
    if (!isWritten) {
      this.retry = this.clock.after(CHECK_PERIOD_MS, () => this.flush(done));
      return;
    }
    this.syncing = true;
    (this.file as OpenFile).syncLater(() => {
      this.syncing = false;
      if (this.aborted) this.discard();
      else done();
    });
  }

  private discard(): void {
    if (!this.file) return;
    this.file.close();
    this.files.remove(this.name);
  }
}

export class SnapshotFiles implements SnapshotStore {
  /** An aborted snapshot may still be syncing when the next begins, so each has its own name. */
  private created = 0;

  constructor(
    private readonly files: FileSystem,
    private readonly clock: Clock,
  ) {}

  create(meta: SnapshotMeta): SnapshotWriter {
    return new UnfinishedSnapshot(
      this.files,
      this.clock,
      `${SNAPSHOT_NAME}-${++this.created}${UNFINISHED}`,
      meta,
    );
  }

  open(): SnapshotReader {
    const file = this.files.open(SNAPSHOT_NAME);
    const chunks = new Chunks(this.files, file);
    let closed = false;
    return {
      next: (done: (chunk: Uint8Array | undefined) => void): void =>
        this.clock.defer(() => {
          if (!closed) done(chunks.next());
        }),
      close(): void {
        closed = true;
        file.close();
      },
    };
  }
}
