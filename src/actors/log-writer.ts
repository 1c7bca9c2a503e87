import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { LogStore, LogWrite } from "../model/raft-ports.js";
import { createRingMemory, type RingMemory, RingProducer } from "../runtime/ring.js";
import { encodeRecord, encodeWrite, type LogTail } from "../storage/log-records.js";

/** Also the most that one sync covers, unless a single write is larger. */
const RING_BYTES = 1024 * 1024;

export interface LogWriterSetup {
  dataDir: string;
  tail: LogTail;
  ring: RingMemory;
}

/** The writer's answer to a batch. It repeats null while it waits for room on the disk. */
export type Answer = [records: number, durationMs: number] | null;

export interface LogWriterEvents {
  onSynced(durationMs: number): void;
  /** Once for each batch that has to wait for room. */
  onNoRoom?(): void;
  /** Nothing unanswered will be answered. The node must stop. */
  onFailure(error: Error): void;
}

/** The Raft thread's end of the log: writes go through the ring to a thread that only writes and syncs. */
export class LogWriter implements LogStore {
  private readonly ring: RingProducer;
  private readonly worker: Worker;
  private readonly exited: Promise<unknown>;
  /** One for each record in the ring or being written, in order. */
  private readonly waiting: ((() => void) | undefined)[] = [];

  constructor(dataDir: string, tail: LogTail, events: LogWriterEvents) {
    const workerData: LogWriterSetup = { dataDir, tail, ring: createRingMemory(RING_BYTES) };
    this.ring = new RingProducer(workerData.ring);
    this.worker = new Worker(new URL("../../workers/log-writer.js", import.meta.url), {
      name: "log-writer",
      workerData,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    });
    let waitsForRoom = false;
    this.worker.on("message", (answer: Answer) => {
      if (!answer && !waitsForRoom) events.onNoRoom?.();
      waitsForRoom = !answer;
      if (!answer) return;
      const [records, durationMs] = answer;
      events.onSynced(durationMs);
      for (const synced of this.waiting.splice(0, records)) synced?.();
    });
    this.exited = once(this.worker, "exit").catch((cause: Error) =>
      events.onFailure(new Error(`cannot write the log in ${dataDir}: ${cause.message}`, { cause })),
    );
  }

  write(write: LogWrite, synced: () => void): void {
    this.waiting.push(synced);
    this.ring.send(encodeWrite(write));
  }

  compact(throughIndex: number): void {
    this.waiting.push(undefined);
    this.ring.send(encodeRecord({ kind: "compact", throughIndex }));
  }

  /** Syncs what was written, without answering it, and ends the thread. */
  async close(): Promise<void> {
    this.worker.removeAllListeners("message");
    // What finds no room was never acknowledged.
    this.worker.on("message", (answer: Answer) => answer ?? this.worker.terminate());
    this.ring.send(encodeRecord({ kind: "stopped" }));
    await this.exited;
  }
}
