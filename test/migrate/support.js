import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { follow } from "#src/migrate/follow.js";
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
    pollMs: 200,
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

/** A Nacos of the given version. `answers` has, by route, what gives the JSON for a query. All else is a 404. */
export async function startScriptedNacos(version, answers) {
  const known = {
    "/v1/console/server/state": () => ({ version }),
    "/v1/console/namespaces": () => ({ code: 200, data: [{ namespace: "" }] }),
    ...answers,
  };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const answer = known[pathname.replace("/nacos", "")];
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer?.(Object.fromEntries(searchParams))));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { address: `127.0.0.1:${server.address().port}` };
}

/** Each instance as "port" or "port from origin". */
export async function listing({ address }, serviceName, namespaceId = "public") {
  const query = new URLSearchParams({ serviceName, namespaceId });
  const { hosts } = await (await fetch(`http://${address}/nacos/v1/ns/instance/list?${query}`)).json();
  return hosts
    .map(({ port, metadata }) => [port, metadata["muster.origin"]].filter(Boolean).join(" from "))
    .sort();
}

export function lists(node, name, expected, namespace) {
  return eventually(async () => assert.deepEqual(await listing(node, name, namespace), expected));
}
