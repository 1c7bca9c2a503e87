global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # List every node, and never a load balancer. Metrics need no login.
  - job_name: muster
    metrics_path: /nacos/actuator/prometheus
    static_configs:
      - targets: [muster-1:8848, muster-2:8848, muster-3:8848]

  # Optional: scrape the instances that are registered in Muster. The user needs to read their services.
  - job_name: applications
    http_sd_configs:
      - url: http://muster-1:8848/nacos/prometheus
        refresh_interval: 30s
        basic_auth:
          username: prometheus
          password_file: muster-password
    relabel_configs:
      - source_labels: [__meta_serviceName]
        target_label: service
