import { integer, milliseconds, oneOf, setting } from "./setting.js";

export const PROBE_SETTINGS = {
  healthChecks: setting<"on" | "off">({
    description: "Whether this node connects to persistent instances to check their health",
    kind: oneOf(["on", "off"]),
    default: "on",
  }),
  healthCheckIntervalMs: setting({
    description: "Time between two checks of a persistent instance, while the rate allows",
    kind: milliseconds(50),
    default: 3000,
  }),
  healthCheckTimeoutMs: setting({
    description: "Time allowed for one health check, from connecting to the answer",
    kind: milliseconds(10),
    default: 1000,
  }),
  healthChecksPerSecond: setting({
    description: "Most health checks that this node starts in a second",
    kind: integer("count", 1, 5000),
    default: 500,
  }),
  udpSubscriptionMs: setting({
    description:
      "Time a UDP subscription lasts after its latest poll; the Java SDK polls at least every 60 s",
    kind: milliseconds(50),
    default: 75_000,
  }),
  udpAckTimeoutMs: setting({
    description: "Wait for a UDP push's ack before it is sent again",
    kind: milliseconds(10),
    default: 1000,
  }),
};
