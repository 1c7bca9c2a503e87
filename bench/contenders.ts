import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { VERSION } from "../src/base/version.js";
import { Connection } from "../src/client/index.js";
import { FIRST_ADMIN } from "../src/model/access.js";
import { DEFAULT_GROUP } from "../src/model/service.js";
import { EtcdClient } from "./etcd.js";

export type Kind = "muster" | "nacos-compatible" | "etcd" | "echo";

/** A server to measure. */
export interface Contender {
  name: string;
  kind: Kind;
  version?: string;
  /** Set for a server that has login on. */
  login?: { username: string; password: string };
  command(port: number, dataDir: string, members: string | undefined): string[];
}

/** Durable keys on one node: configs, or etcd's keys. */
export interface Store {
  write(key: string, value: string): Promise<unknown>;
  read(key: string): Promise<unknown>;
  close(): unknown;
}

const require = createRequire(import.meta.url);
const PROBE_TIMEOUT_MS = 2000;

function script(path: string): string {
  return fileURLToPath(new URL(path, import.meta.url));
}

export function muster(nodeFlags: string[], serveFlags: string[]): Contender {
  return {
    name: "muster",
    kind: "muster",
    version: [VERSION, ...serveFlags].join(" "),
    command: (port, dataDir, members) => [
      ...[process.execPath, ...nodeFlags, script("../src/cli/main.js"), "serve"],
      ...["--port", String(port), "--data-dir", dataDir],
      ...(members ? ["--members", members] : []),
      ...serveFlags,
    ],
  };
}

/** The same build with login on, for the scenarios of load on one node. */
export function musterWithLogin(nodeFlags: string[], serveFlags: string[]): Contender {
  const login = { username: FIRST_ADMIN, password: randomBytes(16).toString("hex") };
  return { ...muster(nodeFlags, [...serveFlags, "--auth", "on"]), name: "muster-login", login };
}

export const ECHO: Contender = {
  name: "echo",
  kind: "echo",
  version: `grpc-js ${require("@grpc/grpc-js/package.json").version}`,
  command: (port) => [process.execPath, script("./echo-server.js"), String(port)],
};

/** From `NAME[@VERSION]=LAUNCHER`. */
export function parsePeer(text: string): Contender {
  const [, name, version, launcher] = /^([\w.-]+)(?:@([^=]+))?=(.+)$/.exec(text) ?? [];
  if (!name || !launcher)
    throw new Error(`--peer takes NAME[@VERSION]=LAUNCHER, not ${JSON.stringify(text)}`);
  return {
    name,
    kind: name === "etcd" ? "etcd" : "nacos-compatible",
    version,
    command: (port, dataDir, members) => [launcher, String(port), dataDir, ...(members ? [members] : [])],
  };
}

export async function openStore(
  kind: Kind,
  address: string,
  timeoutMs: number = PROBE_TIMEOUT_MS,
): Promise<Store> {
  if (kind === "etcd") return new EtcdClient(address, timeoutMs);
  const connection = await Connection.open(address, { module: "config", timeoutMs, idleMs: 0 });
  const keyOf = (dataId: string): object => ({ dataId, group: DEFAULT_GROUP, tenant: "muster-bench" });
  return {
    write: (key, content) => connection.request("ConfigPublishRequest", { ...keyOf(key), content }),
    read: async (key) => (await connection.request("ConfigQueryRequest", keyOf(key))).content,
    close: () => connection.close(),
  };
}

export async function withStore(
  kind: Kind,
  address: string,
  use: (store: Store) => Promise<unknown>,
  timeoutMs?: number,
): Promise<void> {
  const store = await openStore(kind, address, timeoutMs);
  try {
    await use(store);
  } finally {
    await store.close();
  }
}

/** Rejects unless the node says that it is ready and accepts a client. */
export async function probe(kind: Kind, address: string): Promise<void> {
  if (kind === "muster" || kind === "nacos-compatible") {
    const url = `http://${address}/nacos/v1/console/health/readiness`;
    const response = await fetch(url, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    const text = await response.text();
    if (!response.ok) throw new Error(`readiness answered ${response.status}: ${text}`);
  }
  await withStore(kind, address, async (store) => {
    if (kind === "etcd") await store.read("ready");
  });
}
