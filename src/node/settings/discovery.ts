import { milliseconds, setting } from "./setting.js";

export const DISCOVERY_SETTINGS = {
  pushDelayMs: setting({
    description: "Least time between two pushes of one service; the first after a quiet spell leaves at once",
    kind: milliseconds(1),
    default: 2,
  }),
  maxPushDelayMs: setting({
    description: "Most time between pushes of a large service that keeps changing",
    kind: milliseconds(1),
    default: 500,
  }),
  firstPushDelayMs: setting({
    description: "Time from a subscription to its first push",
    kind: milliseconds(0),
    default: 100,
  }),
  pushAckTimeoutMs: setting({ description: "Wait for a push's ack", kind: milliseconds(1), default: 5000 }),
  pushRetryMs: setting({
    description: "Wait before a failed push is tried again",
    kind: milliseconds(1),
    default: 1000,
  }),
  silenceMs: setting({
    description: "Silence after which a connection is probed, and time allowed for setting one up",
    kind: milliseconds(50),
    default: 20_000,
  }),
  probeTimeoutMs: setting({
    description: "Wait for a probed connection to answer before closing it",
    kind: milliseconds(50),
    default: 5000,
  }),
  blockedMs: setting({
    description: "Time a client may leave its pushes unread before it is disconnected",
    kind: milliseconds(50),
    default: 300_000,
  }),
  graceMs: setting({
    description:
      "Time that instances stay listed after a node, and not their provider, broke the connection. The Python gRPC SDK's stay 30 s longer",
    kind: milliseconds(0),
    default: 25_000,
  }),
  checkpointMs: setting({
    description: "Time between saves of the ephemeral instances, which a restart lists in grace",
    kind: milliseconds(10),
    default: 3000,
  }),
  overrideExpiryMs: setting({
    description:
      "Time that an operator's edit of an instance outlasts the instance, with every member in reach",
    kind: milliseconds(1),
    default: 60_000,
  }),
  emptyServiceMs: setting({
    description: "Time a service without instances stays in the service list",
    kind: milliseconds(1),
    default: 60_000,
  }),
};
