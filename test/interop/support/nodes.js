import { choosePortSets } from "#src/node/ports.js";
import { eventually } from "../../support/eventually.js";
import { ServerProcess, startProcess, startProcesses } from "../../support/process.js";

/**
 * A program that runs some other server in Muster's place, to check the scenarios themselves.
 * It is called as `LAUNCHER PORT DATA_DIR [MEMBERS]`, and must `exec` the server.
 */
const LAUNCHER = process.env.INTEROP_LAUNCHER;

class LaunchedProcess extends ServerProcess {
  commandLine() {
    return [LAUNCHER, this.port, this.dataDir, ...this.flags];
  }
}

export async function startNodes(size) {
  if (!LAUNCHER) return size === 1 ? [await startProcess()] : startProcesses(size);
  console.warn(`\nTesting ${LAUNCHER}, not Muster`);
  const ports = await choosePortSets("127.0.0.1", size);
  const flags = size === 1 ? [] : [ports.map((port) => `127.0.0.1:${port}`).join()];
  return Promise.all(ports.map((port) => new LaunchedProcess({ port, flags }).spawn().ready()));
}

/** Muster's config reads show every acknowledged write. Nacos's lag, so another server is given time. */
export function atOnce(check) {
  return LAUNCHER ? eventually(check) : check();
}
