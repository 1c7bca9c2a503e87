import type { LogLevel } from "../base/log.js";
import type { ClusterStatus } from "./cluster-status.js";
import type { HistoryEvent } from "./events.js";
import type { Switches } from "./switches.js";

export interface NodeLogLevel {
  address: string;
  /** Null for a node that did not answer. */
  level: LogLevel | null;
}

export interface ProcessFacts {
  runtime: { node: string; platform: string; cores: number; loadAverage: number[]; uptimeSeconds: number };
  /** Of a secret, only whether it is set. */
  settings: Record<string, unknown>;
  /** The latest lines, oldest first, without those of the debug level. */
  log: Record<string, unknown>[];
}

export interface NodeDiagnostics extends ProcessFacts {
  address: string;
  /** In the Prometheus text format. */
  metrics: string;
}

/** It holds names and addresses, but no secret, no config's content or hash, and no instance's metadata. */
export interface Diagnostics {
  format: 1;
  version: string;
  takenAt: string;
  cluster: ClusterStatus;
  switches: Switches;
  nodes: NodeDiagnostics[];
  unanswered: string[];
  /** The latest events of each kind that tells of trouble. */
  events: HistoryEvent[];
}
