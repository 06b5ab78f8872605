{{- define "settings" -}}
{{- $host := include "host" . }}
{{- with .Values.allowedExecutors }}
allowed_executors: {{ toJson . }}
{{- end }}
{{- with .Values.allowedCommands }}
allowed_commands: {{ toJson . }}
{{- end }}
operator:
  lease: {{ .Release.Name }}
  probe_port: 8081
  web: {{ .Values.web.enabled }}
  service_account: {{ .Values.serviceAccounts.default | quote }}
  {{- with .Values.serviceAccounts.allowed }}
  allowed_service_accounts: {{ append . $.Values.serviceAccounts.default | uniq | toJson }}
  {{- end }}
  {{- with .Values.namespaces }}
  namespaces: {{ toJson . }}
  {{- end }}
jobs: {{ merge (deepCopy .Values.jobs) (dict "image" (include "image" .)) | toJson }}
server:
  listen: 0.0.0.0:8080
  url: {{ .Values.url | default (printf "%s://%s:%v" (ternary "http" "https" (empty .Values.tlsSecret)) $host .Values.service.port) }}
  allowed_hosts:
    - {{ .Release.Name }}
    - {{ .Release.Name }}.{{ .Release.Namespace }}
    - {{ $host }}
    - {{ $host }}.cluster.local
  {{- if .Values.tlsSecret }}
  tls_cert: /etc/muster-tls/tls.crt
  tls_key: /etc/muster-tls/tls.key
  {{- else }}
  behind_tls_proxy: true
  {{- end }}
  {{- if .Values.web.policy }}
  policy: /etc/muster/policy.csv
  {{- end }}
  {{- if .Values.web.tokensSecret }}
  token_file: /etc/muster-tokens/tokens
  {{- end }}
  {{- with deepCopy .Values.web.oidc }}
  {{- if $.Values.web.oidcSecret }}{{ $_ := set . "client_secret_file" "/etc/muster-oidc/client-secret" }}{{ end }}
  oidc: {{ toJson . }}
  {{- end }}
{{- end }}
{{- if and .Values.web.enabled (not .Values.web.tokensSecret) (not .Values.web.oidc) }}
{{- fail "nobody could sign in to the web page: set web.tokensSecret or web.oidc" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "metadata" . | nindent 2 }}
data:
  muster.yml: |
    {{- mergeOverwrite (include "settings" . | fromYaml) .Values.config | toYaml | nindent 4 }}
  {{- with .Values.web.policy }}
  policy.csv: {{ toJson . }}
  {{- end }}
