import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ServerError } from "../base/errors.js";
import { choosePortSets } from "./ports.js";
import { type Server, startServer } from "./server.js";
import type { ServerOptions } from "./settings/resolve.js";

/**
 * For every node. `dataDir` gets a folder for each; without it, the data goes when the cluster stops.
 * `port` is the first node's, and the others follow in steps of 2; without it, free ports are picked.
 */
export type ClusterOptions = Omit<
  ServerOptions,
  | "host"
  | "grpcPort"
  | "clusterPort"
  | "members"
  | "clusterConf"
  | "addressServer"
  | "membersDns"
  | "advertise"
>;

export interface Cluster {
  /** Stop or kill any of them. `restart` puts a new one in the same place. */
  readonly nodes: readonly Server[];
  /** `host:port,…` of all the nodes, as an SDK is given it. */
  readonly address: string;
  /** Stops the node if it runs, and starts it on the same ports and data. Await its `ready()` to use it. */
  restart(index: number): Promise<Server>;
  stop(): Promise<void>;
}

const HOST = "127.0.0.1";
const MOST_NODES = 9;
/** With a step of 1, a node's gRPC port would be its neighbour's cluster port. */
const PORT_STEP = 2;

/** Starts a cluster on loopback, on worker threads of this process. Resolves once every node is ready. */
export async function startCluster(size: number, options: ClusterOptions = {}): Promise<Cluster> {
  if (!Number.isInteger(size) || size < 1 || size > MOST_NODES) {
    throw new ServerError("cannot-start", `a local cluster has from 1 to ${MOST_NODES} nodes, not ${size}`);
  }
  const first = options.port;
  const ports = first
    ? Array.from({ length: size }, (_, index) => first + PORT_STEP * index)
    : await choosePortSets(HOST, size);
  const members = ports.map((port) => `${HOST}:${port}`);
  const root = options.dataDir ?? (await mkdtemp(join(tmpdir(), "muster-")));
  const shared = { acceptors: 1, clusterSecret: randomBytes(32).toString("hex"), ...options, members };
  const nodes: Server[] = [];
  const start = async (index: number): Promise<Server> => {
    const dataDir = join(root, `node-${index + 1}`);
    nodes[index] = await startServer({ ...shared, host: HOST, port: ports[index], dataDir });
    return nodes[index];
  };
  const cluster: Cluster = {
    nodes,
    address: members.join(),
    async restart(index: number): Promise<Server> {
      const node = nodes[index];
      if (!node) throw new ServerError("invalid", `this cluster's nodes are numbered 0 to ${size - 1}`);
      await node.stop();
      return start(index);
    },
    async stop(): Promise<void> {
      await Promise.all(nodes.map((node) => node.stop()));
      if (options.dataDir === undefined) await rm(root, { recursive: true, force: true });
    },
  };

  const starting = ports.map((_port, index) => start(index));
  try {
    await Promise.all(starting.map(async (node) => (await node).ready()));
  } catch (error) {
    await Promise.allSettled(starting);
    await cluster.stop();
    throw error;
  }
  return cluster;
}
