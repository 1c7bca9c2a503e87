// Preloaded into every thread of a node. Writes at a position wait in the process until they are
// synced, so SIGKILL loses them as a power cut would. A sync takes two steps, so it can tear one.
// While the file named by FAIL_SYNC_WHILE exists, syncs fail.
const fs = require("node:fs");

const SECTOR_BYTES = 512;
const real = { ...fs };
const unsynced = new Map();

function pause(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function writeBack(descriptor) {
  if (fs.existsSync(process.env.FAIL_SYNC_WHILE)) throw new Error("EIO: i/o error, fdatasync");
  for (const { bytes, position } of unsynced.get(descriptor) ?? []) {
    const first = Math.min(bytes.length, SECTOR_BYTES - (position % SECTOR_BYTES));
    pause(2);
    real.writeSync(descriptor, bytes, 0, first, position);
    pause(2);
    real.writeSync(descriptor, bytes, first, bytes.length - first, position + first);
  }
  unsynced.delete(descriptor);
}

fs.writeSync = (descriptor, ...parameters) => {
  const [buffer, offset, length, position] = parameters;
  if (typeof position !== "number") return real.writeSync(descriptor, ...parameters);
  const bytes = Buffer.from(buffer.subarray(offset, offset + length));
  unsynced.set(descriptor, [...(unsynced.get(descriptor) ?? []), { bytes, position }]);
  return length;
};

fs.fdatasyncSync = writeBack;

fs.fdatasync = (descriptor, done) =>
  setTimeout(() => {
    writeBack(descriptor);
    done(null);
  }, 5);

fs.closeSync = (descriptor) => {
  unsynced.delete(descriptor);
  real.closeSync(descriptor);
};
