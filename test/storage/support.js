import { ManualClock } from "../support/manual-clock.js";
import { MemoryDisk } from "../support/memory-disk.js";
import { openMemoryStorage } from "../support/memory-storage.js";

export const hardState = (term) => ({ nodeId: "n1", founding: null, term, votedFor: null, commitIndex: 0 });

export const snapshotMeta = (index) => ({
  index,
  term: 1,
  membership: { members: [], featureLevel: 1, removed: [] },
  complete: false,
});

export function entriesOf(firstIndex, count, term = 1, bytes = 100) {
  return Array.from({ length: count }, (_, at) => {
    const index = firstIndex + at;
    return { index, term, data: Buffer.alloc(bytes, `${index}/${term} `) };
  });
}

/** Storage in memory whose calls run to their end before they return. */
export class Bench {
  clock = new ManualClock();

  constructor(random) {
    this.disk = new MemoryDisk(random, (task) => this.clock.defer(task));
  }

  open(segmentBytes) {
    Object.assign(this, openMemoryStorage(this.disk, this.clock, segmentBytes));
    return this.recovered;
  }

  finish(start) {
    let answer;
    start((value) => {
      answer = { value };
    });
    this.clock.advance();
    return answer.value;
  }

  write(write) {
    this.finish((done) => this.store.write({ entries: [], ...write }, done));
  }

  compact(throughIndex) {
    this.store.compact(throughIndex);
    this.clock.advance();
  }

  saveSnapshot(index, chunks) {
    const writer = this.snapshots.create(snapshotMeta(index));
    for (const chunk of chunks) this.finish((done) => writer.append(chunk, done));
    this.finish((done) => writer.commit(done));
  }

  readSnapshot() {
    const reader = this.snapshots.open();
    const next = () => this.finish((done) => reader.next(done));
    const chunks = [];
    for (let chunk = next(); chunk; chunk = next()) chunks.push(chunk);
    reader.close();
    return chunks;
  }

  segments() {
    return this.disk
      .list()
      .filter((name) => name.startsWith("log-"))
      .sort();
  }

  content(name) {
    const file = this.disk.open(name);
    return file.read(0, file.size());
  }
}
