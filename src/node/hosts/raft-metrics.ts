import { Histogram, type Registry } from "prom-client";
import type { RaftStatus, Role } from "../../model/raft.js";
import { counter, gauge } from "./metrics.js";

const ROLES: Role[] = ["joining", "learner", "follower", "candidate", "leader", "removed"];

const GAUGES: [name: string, help: string, read: (status: RaftStatus) => number][] = [
  ["has_leader", "1 while this node knows a leader", ({ leaderId }) => Number(leaderId !== null)],
  ["term", "The current term", ({ term }) => term],
  ["last_index", "The last entry in the log", ({ lastIndex }) => lastIndex],
  ["commit_index", "The last entry known to be committed", ({ commitIndex }) => commitIndex],
  ["applied_index", "The last entry applied", ({ appliedIndex }) => appliedIndex],
  ["snapshot_index", "The last entry in the stored snapshot", ({ snapshotIndex }) => snapshotIndex],
  ["lag_entries", "Entries that a leader has committed and this node has not applied", ({ lag }) => lag],
  ["log_bytes", "Memory taken by the log", ({ logBytes }) => logBytes],
  ["disk_full", "1 while free space is below the reserve", ({ diskFull }) => Number(diskFull)],
  ["voters", "Members that vote", ({ members }) => members.filter(({ voter }) => voter).length],
  ["learners", "Members that do not vote yet", ({ members }) => members.filter(({ voter }) => !voter).length],
];

export function measureRaft(metrics: Registry, status: () => RaftStatus): void {
  for (const [name, help, read] of GAUGES) gauge(metrics, `muster_raft_${name}`, help, () => read(status()));
  gauge(
    metrics,
    "muster_raft_role",
    "1 for this node's role",
    () => ROLES.map((role) => [{ role }, Number(role === status().role)]),
    ["role"],
  );
  gauge(
    metrics,
    "muster_raft_follower_lag_entries",
    "On the leader, entries that each other member has not synced",
    () => {
      const { followers, lastIndex } = status();
      return followers.map(({ id, matchIndex }) => [{ member: id }, lastIndex - matchIndex]);
    },
    ["member"],
  );
  counter(metrics, "muster_raft_leader_changes_total", "Leaders seen", () => status().leaderChanges);
}

/** Returns the function that records a sync. */
export function measureSyncs(metrics: Registry): (durationMs: number) => void {
  const histogram = new Histogram({
    name: "muster_log_sync_seconds",
    help: "Time to write and sync one batch of the log",
    buckets: [0.00025, 0.001, 0.004, 0.016, 0.064, 0.25, 1, 4],
    registers: [metrics],
  });
  return (durationMs) => histogram.observe(durationMs / 1000);
}
