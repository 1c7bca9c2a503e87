# Each alert has a runbook in docs/runbooks.md. Scrape each cluster as a job whose name starts with "muster".
groups:
  - name: muster-availability
    rules:
      - alert: MusterNodeDown
        expr: up{job=~"muster.*"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"
          runbook: docs/runbooks.md#musternodedown
      - alert: MusterMajorityDown
        expr: sum by (job) (up{job=~"muster.*"}) <= count by (job) (up{job=~"muster.*"}) / 2
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Half or more of the nodes of {{ $labels.job }} do not answer"
          runbook: docs/runbooks.md#mustermajoritydown
      - alert: MusterNodeNotReady
        expr: muster_ready == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is running and not ready"
          runbook: docs/runbooks.md#musternodenotready
      - alert: MusterNodeRestarting
        expr: changes(process_start_time_seconds{job=~"muster.*"}[30m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes"
          runbook: docs/runbooks.md#musternoderestarting
      - alert: MusterNoLeader
        expr: muster_raft_has_leader == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} knows no leader"
          runbook: docs/runbooks.md#musternoleader
      - alert: MusterLeaderFlapping
        expr: increase(muster_raft_leader_changes_total[15m]) > 5
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has seen over five leaders in 15 minutes"
          runbook: docs/runbooks.md#musterleaderflapping
      - alert: MusterNodeLagging
        expr: muster_raft_lag_entries > 10000 or muster_raft_follower_lag_entries > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} or one of its followers is {{ $value }} entries behind"
          runbook: docs/runbooks.md#musternodelagging
      - alert: MusterPeerUnreachable
        expr: muster_peer_reachable == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot exchange instances with {{ $labels.peer }}"
          runbook: docs/runbooks.md#musterpeerunreachable
      - alert: MusterStaleReads
        expr: muster_raft_stale_reads == 1 and muster_raft_has_leader == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} still allows stale reads"
          runbook: docs/runbooks.md#musterstalereads
  - name: muster-discovery
    rules:
      - alert: MusterInstancesLost
        expr: |-
          sum by (job, instance) (increase(muster_instance_removals_total{reason=~"silent|grace-ended"}[5m]))
            > 10 + 0.1 * sum by (job, instance) (muster_instances offset 5m)
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} lost over a tenth of its instances to silence in 5 minutes"
          runbook: docs/runbooks.md#musterinstanceslost
      - alert: MusterExpiryPaused
        expr: max by (job) (muster_expiry_paused) == 1
        labels: { severity: warning }
        annotations:
          summary: "Expiry is paused in {{ $labels.job }}"
          runbook: docs/runbooks.md#musterexpirypaused
      - alert: MusterInstancesDiffer
        expr: |-
          max by (job) (muster_instances and muster_ready == 1) - min by (job) (muster_instances and muster_ready == 1)
            > 10 + 0.05 * max by (job) (muster_instances)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The nodes of {{ $labels.job }} differ by {{ $value }} instances"
          runbook: docs/runbooks.md#musterinstancesdiffer
      - alert: MusterRegistryNearlyFull
        expr: muster_registry_bytes / muster_registry_limit_bytes > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The registry on {{ $labels.instance }} is {{ $value | humanizePercentage }} full"
          runbook: docs/runbooks.md#musterregistrynearlyfull
      - alert: MusterPushesFailing
        expr: |-
          sum by (job, instance) (rate(muster_pushes_total{outcome="failed"}[5m])) / sum by (job, instance) (rate(muster_pushes_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the pushes from {{ $labels.instance }} fail"
          runbook: docs/runbooks.md#musterpushesfailing
      - alert: MusterPushesSlow
        expr: |-
          histogram_quantile(0.99, sum by (job, instance, kind, le) (rate(muster_push_delay_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One {{ $labels.kind }} push in a hundred from {{ $labels.instance }} takes over 2.5 s"
          runbook: docs/runbooks.md#musterpushesslow
  - name: muster-requests
    rules:
      - alert: MusterRequestsFailing
        expr: |-
          sum by (job, instance) (rate(muster_requests_total{outcome=~"internal|unavailable|outcome-unknown", operation!="node.readiness"}[5m]))
            / sum by (job, instance) (rate(muster_requests_total{operation!~"node[.].*"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.instance }} fail"
          runbook: docs/runbooks.md#musterrequestsfailing
      - alert: MusterOverloaded
        expr: |-
          sum by (job, instance) (rate(muster_requests_total{outcome="overloaded"}[5m])) > 1
            or sum by (job, instance) (rate(muster_connections_refused_total[5m])) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is refusing requests or connections for a limit"
          runbook: docs/runbooks.md#musteroverloaded
      - alert: MusterRequestsSlow
        expr: |-
          histogram_quantile(0.99, sum by (job, instance, le) (rate(muster_request_seconds_bucket{operation=~"instance[.].*|service[.](query|subscribe)|config[.](query|listen|publish)"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One request in a hundred to {{ $labels.instance }} takes over a second"
          runbook: docs/runbooks.md#musterrequestsslow
      - alert: MusterAccessRefused
        expr: sum by (job, instance) (rate(muster_access_refusals_total{kind!="reported"}[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps refusing logins or requests"
          runbook: docs/runbooks.md#musteraccessrefused
  - name: muster-resources
    rules:
      - alert: MusterDiskFull
        expr: muster_raft_disk_full == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} refuses durable writes, as its disk is full"
          runbook: docs/runbooks.md#musterdiskfull
      - alert: MusterDiskFilling
        expr: |-
          predict_linear(muster_disk_free_bytes[1h], 6 * 3600) < muster_disk_needed_bytes
            or muster_disk_free_bytes < 2 * muster_disk_needed_bytes
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full, or will be within six hours"
          runbook: docs/runbooks.md#musterdiskfilling
      - alert: MusterDiskSlow
        expr: |-
          histogram_quantile(0.99, sum by (job, instance, le) (rate(muster_log_sync_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One log sync in a hundred on {{ $labels.instance }} takes over 250 ms"
          runbook: docs/runbooks.md#musterdiskslow
      - alert: MusterHeapNearlyFull
        expr: muster_heap_used_bytes / muster_heap_limit_bytes > 0.85
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Thread {{ $labels.thread }} of {{ $labels.instance }} has used {{ $value | humanizePercentage }} of its heap"
          runbook: docs/runbooks.md#musterheapnearlyfull
      - alert: MusterThreadSaturated
        expr: rate(muster_thread_busy_seconds_total[5m]) > 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Thread {{ $labels.thread }} of {{ $labels.instance }} is always busy"
          runbook: docs/runbooks.md#musterthreadsaturated
      - alert: MusterEventLoopStalls
        expr: |-
          histogram_quantile(0.99, sum by (job, instance, thread, le) (rate(muster_event_loop_delay_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Thread {{ $labels.thread }} of {{ $labels.instance }} keeps stalling"
          runbook: docs/runbooks.md#mustereventloopstalls
      - alert: MusterDescriptorsNearlyUsed
        expr: process_open_fds{job=~"muster.*"} / process_max_fds > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has used {{ $value | humanizePercentage }} of its file descriptors"
          runbook: docs/runbooks.md#musterdescriptorsnearlyused
      - alert: MusterCertificateExpiring
        expr: muster_tls_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}"
          runbook: docs/runbooks.md#mustercertificateexpiring
      - alert: MusterBackupLate
        expr: |-
          time() - muster_backup_last_success_timestamp_seconds > 2 * muster_backup_interval_seconds + 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has missed two scheduled backups"
          runbook: docs/runbooks.md#musterbackuplate
      - alert: MusterEventsLost
        expr: |-
          sum by (job, instance) (increase(muster_events_total{outcome="lost"}[10m])) + sum by (job, instance) (increase(muster_events_dropped_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} could not keep some events"
          runbook: docs/runbooks.md#mustereventslost
