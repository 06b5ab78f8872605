{{- $secrets := dict "tls" .Values.tlsSecret "tokens" .Values.web.tokensSecret "oidc" .Values.web.oidcSecret }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      {{- if .Values.affinity }}
      affinity: {{ toJson .Values.affinity }}
      {{- else }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "selector" . | nindent 20 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "image" . | quote }}
          {{- if kindIs "map" .Values.image }}{{ with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}{{ end }}
          args: [operator, --config, /etc/muster/muster.yml]
          env:
            - {name: MUSTER_OPERATOR_POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: server, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          startupProbe: {httpGet: {port: probes, path: /healthz}, periodSeconds: 1, failureThreshold: 60}
          livenessProbe: {httpGet: {port: probes, path: /healthz}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {port: probes, path: /healthz}, timeoutSeconds: 5}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/muster, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- range $name, $secret := $secrets }}{{ if $secret }}
            - {name: {{ $name }}, mountPath: /etc/muster-{{ $name }}, readOnly: true}
            {{- end }}{{ end }}
      volumes:
        - {name: config, configMap: {name: {{ .Release.Name }}}}
        - {name: tmp, emptyDir: {sizeLimit: 16Mi}}
        {{- range $name, $secret := $secrets }}{{ if $secret }}
        - {name: {{ $name }}, secret: {secretName: {{ $secret | quote }}}}
        {{- end }}{{ end }}
