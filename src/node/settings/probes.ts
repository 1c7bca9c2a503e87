import { milliseconds, setting } from "./setting.js";

export const PROBE_SETTINGS = {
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
