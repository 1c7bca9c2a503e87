# Required. No image is published: build docs/deploy/Dockerfile and push it to your registry.
image: ""
imagePullSecrets: []

# Required. A Secret with the keys cluster-secret and admin-password.
secretName: ""

# Before lowering it, run `muster cluster remove` for each pod that will go.
replicas: 3

# The pod's termination period follows from it.
drainSeconds: 20

# The heaps' limits follow from the memory limit.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 2Gi

# Kubernetes does not let the volumes of an installed StatefulSet change.
data:
  size: 10Gi
  storageClass: ""
backups:
  enabled: true
  size: 20Gi
  storageClass: ""

# The name of a file in the first pod's backup volume. While it is set only that pod runs, and it
# starts by restoring the file into its empty data volume.
restoreFrom: ""

# A Secret with tls.crt, tls.key and ca.crt. The certificate must name *.<headless service>.
tlsSecretName: ""

# More settings, such as MUSTER_BACKUP_KEEP: 24.
env: {}

# Off lets pods share a machine, whose loss may then take the majority.
requireSeparateMachines: true
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
serviceType: ClusterIP
clusterDomain: cluster.local
