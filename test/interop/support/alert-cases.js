/*
 * For each alert: its series, each with the values that must fire it and values, just short of that, which must not.
 * Values are in promtool's notation, one for each minute of an hour.
 */
const steady = (value) => `${value}+0x60`;
const growing = (perMinute, from = 0) => `${from}+${perMinute}x60`;
const flag = (series, firing) => [[series, steady(firing), steady(1 - firing)]];
const both = (series, values) => [series, values, values];
const share = (used, limit, firing, quiet) => [
  [used, steady(firing), steady(quiet)],
  both(limit, steady(100)),
];
/** Five in a hundred are past the bound, or five in a thousand. */
const tail = (name, bound, next, labels = "") => [
  [`${name}_bucket{le="${bound}"${labels}}`, growing(950), growing(995)],
  both(`${name}_bucket{le="${next}"${labels}}`, growing(1000)),
  both(`${name}_bucket{le="+Inf"${labels}}`, growing(1000)),
];
const HOUR = 3600;
const DAY = 86_400;

export const ALERT_CASES = {
  MusterNodeDown: flag("up", 0),
  MusterMajorityDown: [
    both('up{n="1"}', steady(0)),
    ['up{n="2"}', steady(0), steady(1)],
    both('up{n="3"}', steady(1)),
  ],
  MusterNodeNotReady: [["muster_ready", steady(0), "1+0x54 0+0x5"]],
  MusterNodeRestarting: [["process_start_time_seconds", "1+0x50 2 3 4+0x7", "1+0x50 2 3+0x8"]],
  MusterNoLeader: flag("muster_raft_has_leader", 0),
  MusterLeaderFlapping: [["muster_raft_leader_changes_total", growing(1), "1+0x50 2 3 4+0x7"]],
  MusterNodeLagging: [["muster_raft_follower_lag_entries", steady(20_000), steady(5000)]],
  MusterPeerUnreachable: flag("muster_peer_reachable", 0),
  MusterStaleReads: [both("muster_raft_stale_reads", steady(1)), ...flag("muster_raft_has_leader", 1)],
  MusterInstancesLost: [
    ['muster_instance_removals_total{reason="silent"}', growing(30), growing(15)],
    both('muster_instance_removals_total{reason="deregistered"}', growing(500)),
    both("muster_instances", steady(1000)),
  ],
  MusterExpiryPaused: flag("muster_expiry_paused", 1),
  MusterInstancesDiffer: [
    both('muster_instances{n="1"}', steady(1000)),
    both('muster_ready{n="1"}', steady(1)),
    ['muster_instances{n="2"}', steady(900), steady(960)],
    both('muster_ready{n="2"}', steady(1)),
    both('muster_instances{n="3"}', steady(0)),
    both('muster_ready{n="3"}', steady(0)),
  ],
  MusterRegistryNearlyFull: share("muster_registry_bytes", "muster_registry_limit_bytes", 85, 75),
  MusterPushesFailing: [
    ['muster_pushes_total{outcome="failed"}', growing(20), growing(5)],
    both('muster_pushes_total{outcome="acked"}', growing(100)),
  ],
  MusterPushesSlow: tail("muster_push_delay_seconds", 2.5, 10),
  MusterRequestsFailing: [
    ['muster_requests_total{operation="config.query",outcome="unavailable"}', growing(10), growing(2)],
    both('muster_requests_total{operation="config.query",outcome="ok"}', growing(100)),
    both('muster_requests_total{operation="node.readiness",outcome="unavailable"}', growing(100)),
  ],
  MusterOverloaded: [
    both('muster_requests_total{outcome="overloaded"}', growing(30)),
    ["muster_connections_refused_total", growing(90), growing(30)],
  ],
  MusterRequestsSlow: tail("muster_request_seconds", 1, 2.5, ',operation="config.query"'),
  MusterAccessRefused: [
    ['muster_access_refusals_total{kind="login"}', growing(90), growing(30)],
    both('muster_access_refusals_total{kind="reported"}', growing(900)),
  ],
  MusterDiskFull: flag("muster_raft_disk_full", 1),
  MusterDiskFilling: [
    ["muster_disk_free_bytes", "1000-3x60", "1000-1x60"],
    both("muster_disk_needed_bytes", steady(100)),
  ],
  MusterDiskSlow: tail("muster_log_sync_seconds", 0.25, 1),
  MusterHeapNearlyFull: share("muster_heap_used_bytes", "muster_heap_limit_bytes", 90, 80),
  MusterThreadSaturated: [["muster_thread_busy_seconds_total", growing(58), growing(50)]],
  MusterEventLoopStalls: tail("muster_event_loop_delay_seconds", 0.25, 1),
  MusterDescriptorsNearlyUsed: share("process_open_fds", "process_max_fds", 85, 75),
  MusterCertificateExpiring: [
    ["muster_tls_certificate_expiry_timestamp_seconds", steady(13 * DAY), steady(15 * DAY)],
  ],
  MusterBackupLate: [
    ["muster_backup_last_success_timestamp_seconds", steady(0), steady(HOUR - 1200)],
    both("muster_backup_interval_seconds", steady(600)),
  ],
  MusterEventsLost: [
    ['muster_events_total{outcome="lost"}', growing(1), steady(7)],
    both("muster_events_dropped_total", steady(0)),
  ],
};
