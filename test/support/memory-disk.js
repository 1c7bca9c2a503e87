import { SECTOR_BYTES } from "#src/model/storage.js";

/** Thrown by every change to a `MemoryDisk` from the one chosen with `failAfter` until the next crash. */
export class DiskFault extends Error {
  code = "EIO";
}

/** Bytes that can grow, with zeros in any gap. */
class Content {
  #bytes = Buffer.alloc(0);
  size = 0;

  view() {
    return this.#bytes.subarray(0, this.size);
  }

  resize(size) {
    if (size > this.#bytes.length) this.#bytes = Buffer.concat([this.view()], size * 2);
    if (size < this.size) this.#bytes.fill(0, size, this.size);
    this.size = size;
  }

  write(position, bytes) {
    this.resize(Math.max(this.size, position + bytes.length));
    this.#bytes.set(bytes, position);
  }
}

class Inode {
  cached = new Content();
  durable = new Content();
  dirtySectors = new Set();

  touch(start, end) {
    for (let sector = Math.floor(start / SECTOR_BYTES); sector * SECTOR_BYTES < end; sector++) {
      this.dirtySectors.add(sector);
    }
  }

  writeBack(size, reachesDisk) {
    for (const sector of this.dirtySectors) {
      if (!reachesDisk()) continue;
      const bytes = Buffer.alloc(SECTOR_BYTES);
      bytes.set(this.cached.view().subarray(sector * SECTOR_BYTES, (sector + 1) * SECTOR_BYTES));
      this.durable.write(sector * SECTOR_BYTES, bytes);
    }
    this.durable.resize(size);
    this.dirtySectors.clear();
  }
}

/** A `FileSystem` in memory that can lose power. `random` returns numbers from 0 up to 1. */
export class MemoryDisk {
  free = 2 ** 40;
  #random;
  #names = new Map();
  #durableNames = new Map();
  /** Each is a function that makes one atomic change to a map of names. */
  #unsyncedChanges = [];
  #changesUntilFault = Number.POSITIVE_INFINITY;
  #boots = 0;

  /** `later(task)` schedules the calls that do not block. Those pending at a crash never happen. */
  constructor(random = () => 0, later = setImmediate) {
    this.#random = random;
    this.later = later;
  }

  /** Lets this many more writes, syncs and directory changes succeed. */
  failAfter(changes) {
    this.#changesUntilFault = changes;
  }

  /** The process dies and the machine stays up: unsynced data is still readable, and still at risk. */
  kill() {
    this.#boots++;
    this.#changesUntilFault = Number.POSITIVE_INFINITY;
  }

  /** The power fails. Any subset of the unsynced sectors and directory changes survives. */
  crash() {
    this.kill();
    const share = [0, 0.5, 0.9, 1][Math.floor(this.#random() * 4)];
    const survives = () => this.#random() < share;
    for (const change of this.#unsyncedChanges.splice(0)) if (survives()) change(this.#durableNames);
    this.#names = new Map(this.#durableNames);
    for (const inode of this.#names.values()) {
      const { cached, durable } = inode;
      const between = durable.size + Math.floor(this.#random() * (cached.size - durable.size));
      inode.writeBack(survives() ? cached.size : between, survives);
      cached.resize(0);
      cached.write(0, durable.view());
    }
  }

  pathOf(name) {
    return `/memory/${name}`;
  }

  list() {
    return [...this.#names.keys()];
  }

  create(name) {
    if (this.#names.has(name)) throw new Error(`EEXIST: ${name}`);
    const inode = new Inode();
    this.#changeNames((names) => names.set(name, inode));
    return this.open(name);
  }

  open(name) {
    const inode = this.#inode(name);
    const { cached } = inode;
    let boot = this.#boots;
    const whileOpen =
      (action) =>
      (...parameters) => {
        if (boot !== this.#boots) throw new Error(`EBADF: ${name}`);
        return action(...parameters);
      };
    const file = {
      size: whileOpen(() => cached.size),
      read: whileOpen((position, length) => Buffer.from(cached.view().subarray(position, position + length))),
      write: whileOpen((position, bytes) => {
        this.#spendChange();
        inode.touch(position, position + bytes.length);
        cached.write(position, bytes);
      }),
      truncate: whileOpen((size) => {
        this.#spendChange();
        inode.touch(size, cached.size);
        cached.resize(size);
      }),
      sync: whileOpen(() => {
        this.#spendChange();
        inode.writeBack(cached.size, () => true);
      }),
      syncLater: (done) => this.inBackground(file.sync, done),
      close: whileOpen(() => {
        boot = undefined;
      }),
    };
    return file;
  }

  rename(from, to) {
    const inode = this.#inode(from);
    this.#changeNames((names) => {
      names.delete(from);
      names.set(to, inode);
    });
  }

  remove(name) {
    this.#changeNames((names) => names.delete(name));
  }

  sync() {
    this.#spendChange();
    for (const change of this.#unsyncedChanges.splice(0)) change(this.#durableNames);
  }

  renameAndSyncLater(from, to, done) {
    this.inBackground(
      () => this.rename(from, to),
      () => this.inBackground(() => this.sync(), done),
    );
  }

  freeBytes() {
    return this.free;
  }

  inBackground(action, done) {
    const boot = this.#boots;
    this.later(() => {
      if (boot !== this.#boots) return;
      action();
      done?.();
    });
  }

  #inode(name) {
    if (!this.#names.has(name)) throw new Error(`ENOENT: ${name}`);
    return this.#names.get(name);
  }

  #changeNames(change) {
    this.#spendChange();
    change(this.#names);
    this.#unsyncedChanges.push(change);
  }

  #spendChange() {
    if (this.#changesUntilFault-- <= 0) throw new DiskFault("EIO: i/o error");
  }
}
