# For clients. SDKs look for the gRPC port 1000 above the one that they are given.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  type: {{ .Values.serviceType }}
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8848, targetPort: http }
    # An SDK's identity is its TCP connection, so a mesh must not balance its calls one by one.
    - { name: tcp-sdk, port: 9848, targetPort: grpc, appProtocol: tcp }
---
# For the nodes. None is ready until they have found each other, so unready ones must resolve too.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-nodes
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8848, targetPort: http }
    - { name: tcp-sdk, port: 9848, targetPort: grpc, appProtocol: tcp }
    - { name: tcp-cluster, port: 9849, targetPort: cluster, appProtocol: tcp }
