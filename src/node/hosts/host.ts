import type { ChangeStamps } from "../../runtime/change-stamps.js";
import type { ConsensusClient } from "../../runtime/consensus-client.js";
import type { Metrics } from "../../runtime/metrics.js";
import type { Surroundings } from "../../runtime/surroundings.js";
import type { Thread } from "../placement.js";
import type { Settings } from "../settings/resolve.js";

export interface HostContext {
  world: Surroundings;
  settings: Settings;
  thread: Thread;
  /** The names of all the node's actor threads. */
  threads: string[];
  /** This thread's one client, made on first use. */
  consensus(): ConsensusClient;
  stamps: ChangeStamps;
  metrics: Metrics;
}

export interface Hosted {
  /** Frees what ending the thread would not, or would not do cleanly. */
  stop(): void | Promise<void>;
}

/** Sets up one thread's actors with the real clock, sockets and disk. All threads start at once. */
export type Host = (context: HostContext) => Promise<Hosted>;
