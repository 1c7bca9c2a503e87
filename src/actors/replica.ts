import assert from "node:assert";
import type { Clock, Timer } from "../base/clock.js";
import { ServerError } from "../base/errors.js";
import type { SnapshotMeta } from "../model/raft.js";
import { type Bundle, commandIn, isCommand, machineOf, unbundle } from "../model/raft-entry.js";
import type { SnapshotReader, SnapshotStore, SnapshotWriter } from "../model/raft-ports.js";
import type { MachineName, Machines, Restoration, StateMachine } from "../model/state-machine.js";
import type { Reply } from "../runtime/mailbox.js";
import type { PostOffice } from "../runtime/post-office.js";
import { type Awaited, REPLICA } from "../runtime/protocols/replica.js";
import { CHUNK_BYTES, ChunkStream, readChunk } from "./replica-chunks.js";

/** An open stream makes the machines keep old versions, so one whose reader has gone must not linger. */
const STREAM_IDLE_MS = 60_000;

export interface ReplicaOptions {
  office: PostOffice;
  clock: Clock;
  machines: Machines;
  snapshots: SnapshotStore;
  /** Named in errors. */
  dataDir: string;
  chunkBytes?: number;
}

/** Hosts the state machines: applies what Raft has committed, and moves their state a chunk per turn. */
export class ReplicaActor {
  appliedIndex = 0;
  private readonly machines: [MachineName, StateMachine][];
  private readonly streams = new Map<number, { chunks: ChunkStream; expiry: Timer }>();
  private lastStream = 0;
  private saving: ChunkStream | undefined;
  private incoming: { writer: SnapshotWriter; reply: Reply<null> | undefined } | undefined;
  private stopped = false;

  constructor(private readonly options: ReplicaOptions) {
    this.machines = Object.entries(options.machines) as [MachineName, StateMachine][];
    options.office.host(REPLICA, {
      load: this.unlessStopped(({ snapshot, lastIndex }, reply) => this.load(snapshot, lastIndex, reply)),
      apply: this.unlessStopped(({ firstIndex, entries, awaited }, reply) => {
        this.apply(firstIndex, entries, awaited);
        reply.ok(null);
      }),
      save: this.unlessStopped((meta, reply) => this.save(meta, reply)),
      openStream: this.unlessStopped((_, reply) => {
        this.keepStream(++this.lastStream, this.capture(true));
        reply.ok(this.lastStream);
      }),
      readStream: (stream, reply): void => reply.ok(this.readStream(stream)),
      closeStream: (stream): void => this.closeStream(stream),
      beginReceiving: this.unlessStopped((meta) => {
        this.incoming = { writer: options.snapshots.create(meta), reply: undefined };
      }),
      receiveChunk: this.unlessStopped((chunk, reply) => this.receiveChunk(chunk, reply)),
      abortReceiving: (): void => this.abortReceiving(),
    });
  }

  /** After this the machines are left alone, and their stores may be closed. */
  stop(): void {
    this.stopped = true;
    this.saving?.close();
    this.closeStreams();
  }

  private apply(firstIndex: number, entries: Bundle, awaited: Awaited[]): void {
    assert(firstIndex === this.appliedIndex + 1, "apply skipped or repeated an entry");
    const { machines, office } = this.options;
    const results = unbundle(entries).map((data) => {
      const index = ++this.appliedIndex;
      if (!isCommand(data)) return undefined;
      const machine = machines[machineOf(data) as MachineName];
      assert(machine, "an entry is for a machine that this release lacks");
      return index > (machine.store?.openedAtIndex ?? 0) ? machine.apply(commandIn(data), index) : undefined;
    });
    for (const { replyTo, firstIndex: index, firstSequence, count } of awaited) {
      const at = index - firstIndex;
      office.mailbox(replyTo).tell("applied", { firstSequence, results: results.slice(at, at + count) });
    }
  }

  private load(snapshot: SnapshotMeta | null, lastIndex: number, reply: Reply<number>): void {
    const index = snapshot?.index ?? 0;
    let storedIndex = 0;
    for (const [name, { store }] of this.machines) {
      if (!store) continue;
      if (store.openedAtIndex > lastIndex) throw this.damage(`the ${name} store is ahead of the log`);
      if (store.openedAtIndex < index && !snapshot?.complete) {
        throw this.damage(`the ${name} store is missing, or older than the snapshot`);
      }
      storedIndex = Math.max(storedIndex, store.openedAtIndex);
    }
    if (!snapshot) {
      reply.ok(storedIndex);
      return;
    }
    this.closeStreams();
    const behind = this.machines.filter(([, { store }]) => (store?.openedAtIndex ?? 0) < index);
    const restorations = new Map(behind.map(([name, machine]) => [name, machine.restore(index)]));
    const reader = this.options.snapshots.open();
    const readsAll = behind.some(([, { store }]) => store);
    this.restore(reader, restorations, readsAll, () => {
      reader.close();
      for (const restoration of restorations.values()) restoration.finish();
      this.appliedIndex = index;
      reply.ok(storedIndex);
    });
  }

  private restore(
    reader: SnapshotReader,
    restorations: Map<MachineName, Restoration<unknown>>,
    readsAll: boolean,
    done: () => void,
  ): void {
    const readNext = this.unlessStopped(() => reader.next(onChunk));
    const onChunk = this.unlessStopped((bytes: Uint8Array | undefined): void => {
      const chunk = bytes && readChunk(bytes);
      const restoration = chunk && restorations.get(chunk.name);
      if (!chunk || (!restoration && !readsAll)) {
        done();
        return;
      }
      for (const record of chunk.records) restoration?.add(record);
      if (restoration?.drain) restoration.drain(readNext);
      else readNext();
    });
    readNext();
  }

  private save(meta: SnapshotMeta, reply: Reply<number>): void {
    assert(meta.index === this.appliedIndex, "a snapshot was asked for at another index than the machines'");
    const chunks = this.capture(false);
    const writer = this.options.snapshots.create(meta);
    const stores = this.machines.flatMap(([, { store }]) => store ?? []);
    let bytes = 0;
    // The snapshot leaves the stores out and lets the log go, so it must not be committed before them.
    let unfinished = stores.length + 1;
    const finishOne = this.unlessStopped(() => {
      if (--unfinished === 0) writer.commit(() => reply.ok(bytes));
    });
    const writeNext = this.unlessStopped((): void => {
      const chunk = chunks.next();
      bytes += chunk?.length ?? 0;
      if (chunk) writer.append(chunk, writeNext);
      else finishOne();
    });
    this.saving = chunks;
    for (const store of stores) store.sync(meta.index, finishOne);
    writeNext();
  }

  private capture(complete: boolean): ChunkStream {
    return new ChunkStream(this.options.machines, complete, this.options.chunkBytes ?? CHUNK_BYTES);
  }

  private keepStream(stream: number, chunks: ChunkStream): void {
    const expiry = this.options.clock.after(STREAM_IDLE_MS, () => this.closeStream(stream));
    this.streams.set(stream, { chunks, expiry });
  }

  private readStream(stream: number): Uint8Array | null {
    const open = this.streams.get(stream);
    if (!open) throw new ServerError("not-found", "the snapshot stream has been closed; start again");
    const chunk = open.chunks.next();
    open.expiry.cancel();
    if (chunk) this.keepStream(stream, open.chunks);
    else this.closeStream(stream);
    return chunk;
  }

  private closeStream(stream: number): void {
    const open = this.streams.get(stream);
    open?.expiry.cancel();
    open?.chunks.close();
    this.streams.delete(stream);
  }

  private closeStreams(): void {
    for (const stream of this.streams.keys()) this.closeStream(stream);
  }

  private receiveChunk(chunk: Uint8Array | null, reply: Reply<null>): void {
    const { incoming } = this;
    assert(incoming, "a chunk came for no snapshot");
    const done = (): void => {
      incoming.reply?.ok(null);
      incoming.reply = undefined;
    };
    incoming.reply = reply;
    if (chunk) {
      incoming.writer.append(chunk, done);
    } else {
      this.incoming = undefined;
      incoming.writer.commit(done);
    }
  }

  private abortReceiving(): void {
    const { incoming } = this;
    if (!incoming || this.stopped) return;
    incoming.writer.abort();
    incoming.reply?.fail({ code: "unavailable", message: "the transfer was called off" });
    incoming.reply = undefined;
    this.incoming = undefined;
  }

  private unlessStopped<Args extends unknown[]>(task: (...args: Args) => void): (...args: Args) => void {
    return (...args): void => {
      if (!this.stopped) task(...args);
    };
  }

  private damage(cause: string): ServerError {
    const remedy = "empty the directory to rejoin the cluster as a new member, or restore a backup";
    return new ServerError("cannot-start", `in ${this.options.dataDir}, ${cause}; ${remedy}`);
  }
}
