{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tlsSecretName) }}
{{- if and .Values.restoreFrom (not .Values.backups.enabled) }}
{{- fail "restoreFrom needs the backup volume, and backups.enabled is false" }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  serviceName: {{ .Release.Name }}-nodes
  # A restore founds a cluster, so no other pod may run beside one that could restore.
  replicas: {{ if .Values.restoreFrom }}1{{ else }}{{ .Values.replicas }}{{ end }}
  # The first pod is not ready until the others run.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "muster.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      # After the drain, a stop may take 15 s.
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 25 }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          {{- if .Values.requireSeparateMachines }}
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "muster.selector" . | nindent 18 }}
          {{- end }}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {{- include "muster.selector" . | nindent 20 }}
      {{- if .Values.restoreFrom }}
      initContainers:
        - name: restore
          args: [restore, {{ printf "/var/lib/muster-backups/%s" .Values.restoreFrom | quote }}]
          {{- include "muster.container" . | nindent 10 }}
      {{- end }}
      containers:
        - name: muster
          {{- include "muster.container" . | nindent 10 }}
          ports:
            - { name: http, containerPort: 8848 }
            - { name: grpc, containerPort: 9848 }
            - { name: cluster, containerPort: 9849 }
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: MUSTER_ADVERTISE, value: "$(POD_NAME).{{ include "muster.domain" . }}:8848" }
            - { name: MUSTER_MEMBERS, value: "{{ include "muster.members" . }}" }
            - { name: MUSTER_CLUSTER_SECRET_FILE, value: /etc/muster/secrets/cluster-secret }
            - { name: MUSTER_ADMIN_PASSWORD_FILE, value: /etc/muster/secrets/admin-password }
            - { name: MUSTER_DRAIN_MS, value: "{{ mul .Values.drainSeconds 1000 }}" }
            {{- if .Values.backups.enabled }}
            - { name: MUSTER_BACKUP_DIR, value: /var/lib/muster-backups }
            {{- end }}
            {{- if .Values.tlsSecretName }}
            - { name: MUSTER_TLS_CERT, value: /etc/muster/tls/tls.crt }
            - { name: MUSTER_TLS_KEY, value: /etc/muster/tls/tls.key }
            - { name: MUSTER_TLS_CA, value: /etc/muster/tls/ca.crt }
            {{- end }}
            {{- range $name, $value := .Values.env }}
            {{- /* Plain quoting would write a large number as 3.6e+06. */}}
            - { name: {{ $name | quote }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
            {{- end }}
          startupProbe:
            httpGet: { path: /nacos/v1/console/health/liveness, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            failureThreshold: 300
          # Patient, as a restart of a node that is only busy moves all its clients to the others.
          livenessProbe:
            httpGet: { path: /nacos/v1/console/health/liveness, port: http, scheme: {{ $scheme }} }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /nacos/v1/console/health/readiness, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 3
      volumes:
        - name: secrets
          secret:
            secretName: {{ required "set secretName to a Secret with cluster-secret and admin-password" .Values.secretName | quote }}
            defaultMode: 288 # 0440
        {{- with .Values.tlsSecretName }}
        - name: tls
          secret: { secretName: {{ . | quote }}, defaultMode: 288 }
        {{- end }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: {{- include "muster.claim" .Values.data | nindent 8 }}
    {{- if .Values.backups.enabled }}
    - metadata: { name: backups }
      spec: {{- include "muster.claim" .Values.backups | nindent 8 }}
    {{- end }}
