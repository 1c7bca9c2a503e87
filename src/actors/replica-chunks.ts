import { pack } from "msgpackr";
import { bundle, unbundle, unpacker } from "../model/raft-entry.js";
import { MACHINE_NAMES, type MachineName, type Machines } from "../model/state-machine.js";

/** Small enough that packing or restoring one holds up the state thread for a millisecond or two. */
export const CHUNK_BYTES = 128 * 1024;

/**
 * The machines' state at one instant, as chunks. Each is a bundle of one machine's number and some of
 * its records. Machines with a store come last, so that a reader that has no use for them can stop.
 */
export class ChunkStream {
  private readonly sources: { name: MachineName; records: Iterator<unknown> }[];

  constructor(
    machines: Machines,
    complete: boolean,
    private readonly chunkBytes: number,
  ) {
    const inMemory = MACHINE_NAMES.filter((name) => machines[name] && !machines[name].store);
    const stored = MACHINE_NAMES.filter((name) => complete && machines[name]?.store);
    this.sources = [...inMemory, ...stored].map((name) => ({
      name,
      records: machines[name]?.snapshot() as Iterator<unknown>,
    }));
  }

  next(): Uint8Array | null {
    for (let source = this.sources[0]; source; source = this.sources[0]) {
      const items: Uint8Array[] = [Uint8Array.of(MACHINE_NAMES.indexOf(source.name))];
      for (let bytes = 0; bytes < this.chunkBytes; ) {
        const record = source.records.next();
        if (record.done) {
          this.sources.shift();
          break;
        }
        const packed = pack(record.value);
        items.push(packed);
        bytes += packed.length;
      }
      if (items.length > 1) return bundle(items);
    }
    return null;
  }

  close(): void {
    for (const { records } of this.sources.splice(0)) records.return?.();
  }
}

export function readChunk(chunk: Uint8Array): { name: MachineName; records: unknown[] } {
  const [header, ...items] = unbundle(chunk);
  const name = MACHINE_NAMES[header?.[0] as number] as MachineName;
  return { name, records: items.map((item) => unpacker.unpack(item)) };
}
