apiVersion: v1
kind: Service
metadata:
  {{- include "metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  # The leader puts this label on its own Pod, and only while it listens.
  publishNotReadyAddresses: true
  selector:
    {{- include "selector" . | nindent 4 }}
    planifest.io/leader: {{ .Release.Name }}
  ports:
    - {name: server, port: {{ .Values.service.port }}, targetPort: server}
