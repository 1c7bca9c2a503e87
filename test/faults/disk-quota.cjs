// Preloaded into every thread of a node, this makes a full disk look like a quota that is used up: free space
// shows plenty, and writes fail with EDQUOT, worded as Node.js 20 does. LMDB's own writes still see ENOSPC.
const fs = require("node:fs");
const { EDQUOT } = require("node:os").constants.errno;

const real = { ...fs, writeFile: fs.promises.writeFile };

function overQuota(error) {
  if (error.code !== "ENOSPC") throw error;
  const code = `Unknown system error -${EDQUOT}`;
  throw Object.assign(new Error(`${code}, ${error.syscall}`), {
    code,
    errno: -EDQUOT,
    syscall: error.syscall,
  });
}

fs.statfsSync = (path) => ({ ...real.statfsSync(path), bavail: 2 ** 24 });
fs.promises.writeFile = (...parameters) => real.writeFile(...parameters).catch(overQuota);
for (const name of ["writeSync", "writeFileSync"]) {
  fs[name] = (...parameters) => {
    try {
      return real[name](...parameters);
    } catch (error) {
      overQuota(error);
    }
  };
}
require("node:module").syncBuiltinESMExports();
