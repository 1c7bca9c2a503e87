import { integer, setting } from "./setting.js";

const count = integer("count", 1, 2 ** 31);

export const LIMIT_SETTINGS = {
  maxConnections: setting<number | undefined>({
    description: "Connections that one acceptor holds, over HTTP and gRPC together",
    kind: count,
    default: undefined,
    defaultText: "one for each 32 KiB of its heap",
  }),
  maxConnectionsPerAddress: setting({
    description: "Connections that one acceptor holds from one address, unless it is a trusted proxy",
    kind: count,
    default: 20_000,
  }),
  maxRequestRate: setting({
    description: "Requests a second that one acceptor takes from one address; 0 is no limit",
    kind: integer("count", 0, 2 ** 31),
    default: 0,
  }),
  maxInstancesPerConnection: setting({
    description: "Ephemeral instances that one connection may register",
    kind: count,
    default: 200_000,
  }),
  maxRegistryBytes: setting<number | undefined>({
    description: "Memory that the cluster's instances and services may take on this node",
    kind: integer("bytes", 1, Number.MAX_SAFE_INTEGER),
    default: undefined,
    defaultText: "60% of the state thread's heap",
  }),
  maxWatchesPerConnection: setting({
    description: "Services that one connection may subscribe to, and configs that it may listen to",
    kind: count,
    default: 50_000,
  }),
};
