import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startServer } from "muster-registry";
import { freePort } from "./ports.js";

const scratch = mkdtempSync(join(tmpdir(), "muster-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

/** An empty folder that goes when the tests end. */
export function temporaryDirectory() {
  return mkdtempSync(join(scratch, "d"));
}

/** What a folder takes on the disk, while its files come and go. */
export function bytesIn(directory) {
  return readdirSync(directory, { recursive: true })
    .map((name) => statSync(join(directory, name), { throwIfNoEntry: false })?.blocks ?? 0)
    .reduce((sum, blocks) => sum + blocks * 512, 0);
}

/** A quiet embedded node on free ports and a new data directory. It connects to no instance unless asked to. */
export async function startTestServer(options = {}) {
  return startServer({
    port: await freePort(),
    dataDir: temporaryDirectory(),
    logLevel: "error",
    acceptors: 1,
    healthChecks: "off",
    ...options,
  });
}

/** The sum of a metric's samples whose labels include the given text, such as `outcome="ok"`. */
export async function metric({ address }, name, labels = "") {
  const text = await (await fetch(`http://${address}/nacos/actuator/prometheus`)).text();
  return text
    .split("\n")
    .filter((line) => new RegExp(`^${name}[ {]`).test(line) && line.includes(labels))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}
