import { execFile } from "node:child_process";
import { MUSTER } from "../support/process.js";

/** Runs a command to its end. `output` is both of its streams, and `child` can be signalled meanwhile. */
export function run(program, args, options = {}) {
  let child;
  const ended = new Promise((resolve) => {
    child = execFile(program, args, { maxBuffer: 2 ** 26, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr, output: stdout + stderr }),
    );
  });
  return Object.assign(ended, { child });
}

export function musterWith(env, ...args) {
  return run(process.execPath, [MUSTER, ...args], { env: { ...process.env, ...env } });
}
