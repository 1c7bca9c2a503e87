import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { MUSTER } from "../support/process.js";

/** `exits` and `ok` run a line of `muster`, check its exit code and give its output. */
export function commandsWith(environmentOf) {
  function muster(line, { input = "", env } = {}) {
    return new Promise((resolve) => {
      const done = (error, out, err) => resolve({ code: error?.code ?? 0, out, err });
      const child = execFile(
        process.execPath,
        [MUSTER, ...line.split(" ")],
        { env: { ...environmentOf(), ...env } },
        done,
      );
      child.stdin.on("error", () => {}).end(input);
    });
  }

  async function exits(code, line, options) {
    const result = await muster(line, options);
    assert.equal(result.code, code, `${line}: ${result.out}${result.err}`);
    return code === 0 || code === 2 ? result.out : result.out + result.err;
  }

  return { exits, ok: (line, options) => exits(0, line, options) };
}
