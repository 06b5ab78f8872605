{{/* It has no right to a Secret, nor to anything that plans deploy. */}}
{{- define "workRules" -}}
- {apiGroups: [planifest.io], resources: [plans], verbs: [get, list, watch]}
- {apiGroups: [planifest.io], resources: [plans/status], verbs: [update]}
- {apiGroups: [planifest.io], resources: [executors, approvals], verbs: [list, watch]}
- {apiGroups: [planifest.io], resources: [executors/status, approvals/status], verbs: [patch]}
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [impersonate]
  {{- with .Values.serviceAccounts.allowed }}
  resourceNames: {{ append . $.Values.serviceAccounts.default | uniq | toJson }}
  {{- end }}
- {apiGroups: [""], resources: [events], verbs: [create, list]}
- {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, watch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [configmaps], verbs: [create, get, list, patch, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create, get]}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "metadata" . | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Release.Name }}]
    verbs: [get, update]
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}}
subjects: [{{ include "subject" . }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-work
  labels: {{- include "labels" . | nindent 4 }}
rules: {{- include "workRules" . | nindent 2 }}
{{- range .Values.namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.Release.Name }}-work
  {{- with . }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.Release.Name }}-work}
subjects: [{{ include "subject" $ }}]
{{- end }}
