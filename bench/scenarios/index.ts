import type { Scenario } from "../scenario.js";
import { leaderFrozen, leaderKilled } from "./failover.js";
import { capacity, idle, restart } from "./footprint.js";
import { LOAD_SCENARIOS } from "./load.js";
import { threads } from "./threads.js";

export const SCENARIOS = new Map<string, Scenario>(
  Object.entries({
    ...LOAD_SCENARIOS,
    threads,
    idle,
    "capacity-100k": capacity(100_000),
    "capacity-1m": capacity(1_000_000),
    restart,
    "leader-frozen": leaderFrozen,
    "leader-killed": leaderKilled,
  }),
);
