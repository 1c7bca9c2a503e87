import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { CHECKPOINT_NAME } from "#src/storage/checkpoint-file.js";
import { eventually } from "../../support/eventually.js";
import { freePorts } from "../../support/ports.js";
import { ServerProcess, startProcess, startProcesses } from "../../support/process.js";
import { metric } from "../../support/server.js";

/**
 * A program that runs some other server in Muster's place, to check the scenarios themselves.
 * It is called as `LAUNCHER PORT DATA_DIR [MEMBERS]`, and must `exec` the server.
 */
export const LAUNCHER = process.env.INTEROP_LAUNCHER;

class LaunchedProcess extends ServerProcess {
  commandLine() {
    return [LAUNCHER, this.port, this.dataDir, ...this.flags];
  }

  /** On a busy machine, a JVM can need longer than Muster is given. */
  ready() {
    return eventually(() => super.ready(), 150_000);
  }
}

export async function startNodes(size) {
  if (!LAUNCHER) return size === 1 ? [await startProcess()] : startProcesses(size);
  console.warn(`\nTesting ${LAUNCHER}, not Muster`);
  const ports = await freePorts(size);
  const flags = size === 1 ? [] : [ports.map((port) => `127.0.0.1:${port}`).join()];
  return Promise.all(ports.map((port) => new LaunchedProcess({ port, flags }).spawn().ready()));
}

/** Muster's config reads show every acknowledged write. Nacos's lag, so another server is given time. */
export function atOnce(check) {
  return LAUNCHER ? eventually(check) : check();
}

/** Restarts a node with nothing on disk, so that whatever it lists afterwards came from a client. */
export async function loseEverything(node) {
  await node.stop("SIGKILL");
  await rm(node.dataDir, { recursive: true });
  await node.spawn().ready();
}

/** Kills and starts a node once its checkpoint holds a service's providers. It is a few seconds behind them. */
export async function killOnceSaved(node, service, providers) {
  const saved = () => readFile(join(node.dataDir, CHECKPOINT_NAME), "latin1");
  if (!LAUNCHER)
    await eventually(async () => assert.ok((await saved()).split(`@@${service}`).length > providers));
  await node.restart("SIGKILL");
}

/** HTTP clients also poll, so only Muster's count of acks shows that a change reached one by push. */
export async function udpPushesAckedDuring(node, change) {
  if (LAUNCHER) return change();
  const acked = () => metric(node, "muster_udp_pushes_total", 'outcome="acked"');
  const before = await acked();
  await change();
  await eventually(async () => assert.ok((await acked()) > before, "no UDP push was acknowledged"));
}
