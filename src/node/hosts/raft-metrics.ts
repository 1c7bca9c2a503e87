import type { RaftStatus, Role } from "../../model/raft.js";
import { counter, gauge, histogram, type Metrics } from "../../runtime/metrics.js";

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
  ["stale_reads", "1 while an operator allows stale reads", ({ staleReads }) => Number(staleReads)],
  ["voters", "Members that vote", ({ members }) => members.filter(({ voter }) => voter).length],
  ["learners", "Members that do not vote yet", ({ members }) => members.filter(({ voter }) => !voter).length],
];

export function measureRaft(metrics: Metrics, status: () => RaftStatus): void {
  for (const [name, help, read] of GAUGES) gauge(metrics, `muster_raft_${name}`, help, () => read(status()));
  gauge(metrics, "muster_raft_role", "1 for this node's role", () =>
    ROLES.map((role) => [{ role }, Number(role === status().role)]),
  );
  gauge(
    metrics,
    "muster_raft_follower_lag_entries",
    "On the leader, entries that each other member has not synced",
    () => {
      const { followers, lastIndex } = status();
      return followers.map(({ id, matchIndex }) => [{ member: id }, lastIndex - matchIndex]);
    },
  );
  counter(metrics, "muster_raft_leader_changes_total", "Leaders seen", () => status().leaderChanges);
}

/** Returns the function that records a sync. */
export function measureSyncs(metrics: Metrics): (durationMs: number) => void {
  const bounds = [0.00025, 0.001, 0.004, 0.016, 0.064, 0.25, 1, 4];
  const observe = histogram(
    metrics,
    "muster_log_sync_seconds",
    "Time to write and sync one batch of the log",
    bounds,
  );
  return (durationMs) => observe(durationMs / 1000);
}
