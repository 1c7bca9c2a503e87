import { ADDRESS_FORM, isWildcard, joinAddress, readAddress } from "../../model/node-address.js";
import {
  type Given,
  integer,
  itemsOf,
  type Kind,
  milliseconds,
  refuseToStart,
  setting,
  text,
} from "./setting.js";

const SHORTEST_SECRET = 16;

const addressList: Kind<string[]> = {
  placeholder: "host:port,…",
  expected: `a list of ${ADDRESS_FORM}`,
  read(given): string[] | undefined {
    const items = Array.isArray(given) ? given : itemsOf(given);
    const addresses = items.map(readAddress);
    return addresses.every((address) => address !== undefined) ? [...new Set(addresses)] : undefined;
  },
};

const httpUrl: Kind<string> = {
  placeholder: "url",
  expected: "an http or https URL without a user name",
  read(given): string | undefined {
    const url = URL.canParse(String(given)) ? new URL(String(given)) : undefined;
    return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url.href : undefined;
  },
};

const secret: Kind<string> = {
  placeholder: "secret",
  expected: `at least ${SHORTEST_SECRET} characters, such as the output of "openssl rand -hex 32"`,
  read: (given) => (typeof given === "string" && given.length >= SHORTEST_SECRET ? given : undefined),
};

export const CLUSTER_SETTINGS = {
  members: setting<string[]>({
    description: "HTTP addresses of the nodes that found the cluster, or of some of a cluster to join",
    kind: addressList,
    default: [],
  }),
  clusterConf: setting<string | undefined>({
    description: "File that lists the nodes, as Nacos's cluster.conf does; it is read again when it changes",
    kind: text("file"),
    default: undefined,
  }),
  addressServer: setting<string | undefined>({
    description: "URL that answers with a list of the nodes, asked every 5 s",
    kind: httpUrl,
    default: undefined,
  }),
  membersDns: setting<string | undefined>({
    description:
      "DNS name with one address for each node, as a headless service has; they share this node's port",
    kind: {
      placeholder: "name",
      expected: "a DNS name without a port",
      read: (given) => (typeof given === "string" && /^[\w.-]+$/.test(given) ? given : undefined),
    },
    default: undefined,
  }),
  expectedMembers: setting<number | undefined>({
    description:
      "Number of nodes that must be listed before they found a cluster; with 0, this node only joins one",
    kind: integer("count", 0, 99),
    default: undefined,
    defaultText: "all in --members or --cluster-conf",
  }),
  advertise: setting<string | undefined>({
    description: "How other nodes reach this one; they look for its cluster port 1001 above",
    kind: { placeholder: "host:port", expected: ADDRESS_FORM, read: readAddress },
    default: undefined,
    defaultText: "host and port",
  }),
  clusterSecret: setting<string | undefined>({
    description: "Shared by the nodes of a cluster; the cluster port opens only with it",
    kind: secret,
    default: undefined,
    secret: true,
  }),
  previousClusterSecret: setting<string | undefined>({
    description: "Accepted beside the cluster secret, while that is replaced node by node",
    kind: secret,
    default: undefined,
    secret: true,
  }),
  drainMs: setting({
    description: "Most time that a stopping node spends on moving its clients to other nodes",
    kind: milliseconds(1),
    default: 20_000,
  }),
  movesPerSecond: setting({
    description: "Clients asked to move each second; a drain goes faster if it must to end in time",
    kind: integer("count", 1, 100_000),
    default: 200,
  }),
  rebalanceMs: setting({
    description: "Time before each round of evening out connections once a node has returned; 0 never does",
    kind: milliseconds(0),
    default: 15_000,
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

type GivenCluster = Given<typeof CLUSTER_SETTINGS>;

function checkMemberSource(given: GivenCluster): void {
  const sources = {
    "--members": given.members.length > 0,
    "--cluster-conf": given.clusterConf,
    "--address-server": given.addressServer,
    "--members-dns": given.membersDns,
  };
  const [flag, another] = Object.entries(sources).flatMap(([name, value]) => (value ? [name] : []));
  if (another) refuseToStart(`give only one of ${flag} and ${another}`);
  if ((flag || given.expectedMembers === 0) && given.clusterSecret === undefined) {
    refuseToStart(`${flag ?? "--expected-members"} needs MUSTER_CLUSTER_SECRET, the same on every node`);
  }
  if ((given.addressServer || given.membersDns) && given.expectedMembers === undefined) {
    refuseToStart(
      `${flag} needs --expected-members, or each node that saw only itself would found a cluster`,
    );
  }
  if (!flag && given.expectedMembers)
    refuseToStart(`--expected-members needs one of ${Object.keys(sources).join(", ")}`);
}

/** Checks the cluster settings against each other, and returns the address to advertise. */
export function resolveAdvertised(given: GivenCluster, host: string, port: number): string {
  checkMemberSource(given);
  const address = given.advertise ?? joinAddress(host, port);
  if (given.clusterSecret !== undefined && isWildcard(address)) {
    refuseToStart(
      `other nodes cannot reach this one at --host ${host}: give its own address with --advertise`,
    );
  }
  return address;
}
