import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { follow } from "#src/migrate/follow.js";
import { Site } from "#src/migrate/site.js";
import { listedInstances } from "#src/migrate/site-services.js";
import { eventually } from "../support/eventually.js";
import { MUSTER } from "../support/process.js";

/** Runs the real command. Resolves to its exit code and all that it wrote. */
export function migrate(args, env = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env } };
    execFile(process.execPath, [MUSTER, "migrate", ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });
}

/** A mirror in this process. Resolves once it has caught up. */
export async function startMirror(from, to, options = {}) {
  const stopping = new AbortController();
  const lines = [];
  const ended = follow({
    from: { address: from.address },
    to: { address: to.address },
    name: "nacos",
    configs: "off",
    holdMs: 120_000,
    settleMs: 300,
    pollMs: 50,
    signal: stopping.signal,
    log: (line) => lines.push(line),
    ...options,
  });
  const told = (pattern) => eventually(() => assert.match(lines.join("\n"), pattern));
  await Promise.race([told(/^following/m), ended]);
  return {
    lines,
    told,
    stop() {
      stopping.abort();
      return ended;
    },
  };
}

/** Each instance as "port" or "port from origin". */
export async function listing({ address }, name, namespace = "public") {
  const site = new Site({ address });
  try {
    await site.identify();
    return (await listedInstances(site, { namespace, group: "DEFAULT_GROUP", name }))
      .map(({ port, metadata }) => [port, metadata["muster.origin"]].filter(Boolean).join(" from "))
      .sort();
  } finally {
    site.close();
  }
}

export function lists(node, name, expected, namespace) {
  return eventually(async () => assert.deepEqual(await listing(node, name, namespace), expected));
}
