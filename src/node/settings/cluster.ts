import { isIPv6 } from "node:net";
import { ServerError } from "../../base/errors.js";
import { CLUSTER_PORT_OFFSET, DEFAULT_HTTP_PORT } from "../../model/ports.js";
import { integer, type Kind, setting } from "./setting.js";

const SHORTEST_SECRET = 16;
const HIGHEST_PORT = 65_535 - CLUSTER_PORT_OFFSET;
const WILDCARD = /^(0\.0\.0\.0|\[[0:]+\]):/;

export function joinAddress(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Nodes compare addresses as text, so each has one spelling. */
function readAddress(given: unknown): string | undefined {
  const parts = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d+))?$/.exec(String(given).trim().toLowerCase());
  if (!parts || (parts[2] && !isIPv6(parts[2]))) return undefined;
  const port = Number(parts[3] ?? DEFAULT_HTTP_PORT);
  const address = joinAddress((parts[1] ?? parts[2]) as string, port);
  return port >= 1 && port <= HIGHEST_PORT && !WILDCARD.test(address) ? address : undefined;
}

const ADDRESS_FORM = `host:port, with an IPv6 host in brackets, no wildcard host and a port up to ${HIGHEST_PORT}`;

const addressList: Kind<string[]> = {
  placeholder: "host:port,…",
  expected: `a list of ${ADDRESS_FORM}`,
  read(given): string[] | undefined {
    const items = Array.isArray(given) ? given : (String(given).match(/[^\s,]+/g) ?? []);
    const addresses = items.map(readAddress);
    return addresses.every((address) => address !== undefined) ? [...new Set(addresses)] : undefined;
  },
};

export const CLUSTER_SETTINGS = {
  members: setting<string[]>({
    description: "HTTP addresses of the nodes that found the cluster, or of some of a cluster to join",
    kind: addressList,
    default: [],
  }),
  advertise: setting<string | undefined>({
    description: "How other nodes reach this one; they look for its cluster port 1001 above",
    kind: { placeholder: "host:port", expected: ADDRESS_FORM, read: readAddress },
    default: undefined,
    defaultText: "host and port",
  }),
  clusterSecret: setting<string | undefined>({
    description: "Shared by the nodes of a cluster; the cluster port opens only with it",
    kind: {
      placeholder: "secret",
      expected: `at least ${SHORTEST_SECRET} characters, such as the output of "openssl rand -hex 32"`,
      read: (given) => (typeof given === "string" && given.length >= SHORTEST_SECRET ? given : undefined),
    },
    default: undefined,
    secret: true,
  }),
  diskReserveMb: setting({
    description: "Free space, beyond the size of a snapshot, below which durable writes are refused",
    kind: integer("MiB", 0, 2 ** 40),
    default: 256,
  }),
  snapshotAfterKb: setting({
    description: "Log that is written between snapshots, and kept in memory for a follower that was away",
    kind: integer("KiB", 1, 64 * 1024),
    default: 32 * 1024,
  }),
};

interface GivenCluster {
  members: string[];
  advertise: string | undefined;
  clusterSecret: string | undefined;
}

/** Checks the cluster settings against each other, and returns the address to advertise. */
export function resolveAdvertised(given: GivenCluster, host: string, port: number): string {
  if (given.members.length > 0 && given.clusterSecret === undefined) {
    throw new ServerError("cannot-start", "--members needs MUSTER_CLUSTER_SECRET, the same on every node");
  }
  const address = given.advertise ?? joinAddress(host, port);
  if (given.clusterSecret !== undefined && WILDCARD.test(address)) {
    throw new ServerError(
      "cannot-start",
      `other nodes cannot reach this one at --host ${host}: give its own address with --advertise`,
    );
  }
  return address;
}
