{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "muster.labels" -}}
{{ include "muster.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "muster.domain" -}}
{{ .Release.Name }}-nodes.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "muster.members" -}}
{{- range $at := until (int .Values.replicas) }}{{ if $at }},{{ end }}{{ $.Release.Name }}-{{ $at }}.{{ include "muster.domain" $ }}:8848{{ end }}
{{- end }}

{{- define "muster.container" -}}
image: {{ required "set image to one built from docs/deploy/Dockerfile" .Values.image | quote }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
volumeMounts:
  - { name: data, mountPath: /var/lib/muster }
  - { name: secrets, mountPath: /etc/muster/secrets, readOnly: true }
  {{- if .Values.backups.enabled }}
  - { name: backups, mountPath: /var/lib/muster-backups }
  {{- end }}
  {{- if .Values.tlsSecretName }}
  - { name: tls, mountPath: /etc/muster/tls, readOnly: true }
  {{- end }}
{{- end }}

{{- define "muster.claim" -}}
accessModes: [ReadWriteOnce]
resources: { requests: { storage: {{ .size | quote }} } }
{{- with .storageClass }}
storageClassName: {{ . | quote }}
{{- end }}
{{- end }}
