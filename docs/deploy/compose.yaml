# Three nodes on one machine, at 127.0.0.1:8848, :8850 and :8852. See docs/deploy/README.md.
name: muster

x-environment: &environment
  MUSTER_MEMBERS: muster-1:8848,muster-2:8848,muster-3:8848
  MUSTER_CLUSTER_SECRET: ${MUSTER_CLUSTER_SECRET:?give the output of openssl rand -hex 32}
  MUSTER_ADMIN_PASSWORD: ${MUSTER_ADMIN_PASSWORD:?give the first password of the user nacos}
  MUSTER_BACKUP_DIR: /var/lib/muster-backups

x-node: &node
  build:
    context: ../..
    dockerfile: docs/deploy/Dockerfile
  restart: unless-stopped
  # The drain may take 20 s, and the stop after it 15 s.
  stop_grace_period: 45s
  mem_limit: 2g
  read_only: true
  cap_drop: [ALL]
  ulimits:
    nofile: 262144

services:
  muster-1:
    <<: *node
    environment:
      <<: *environment
      MUSTER_ADVERTISE: muster-1:8848
    ports: ["127.0.0.1:8848:8848", "127.0.0.1:9848:9848"]
    volumes: ["data-1:/var/lib/muster", "backups:/var/lib/muster-backups"]
  muster-2:
    <<: *node
    environment:
      <<: *environment
      MUSTER_ADVERTISE: muster-2:8848
    ports: ["127.0.0.1:8850:8848", "127.0.0.1:9850:9848"]
    volumes: ["data-2:/var/lib/muster", "backups:/var/lib/muster-backups"]
  muster-3:
    <<: *node
    environment:
      <<: *environment
      MUSTER_ADVERTISE: muster-3:8848
    ports: ["127.0.0.1:8852:8848", "127.0.0.1:9852:9848"]
    volumes: ["data-3:/var/lib/muster", "backups:/var/lib/muster-backups"]

volumes:
  data-1:
  data-2:
  data-3:
  backups:
