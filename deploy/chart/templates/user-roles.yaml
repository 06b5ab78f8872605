{{/* Bind these in a namespace. Each is also a part of the built-in role that it names. */}}
{{- $write := list "create" "update" "patch" "delete" "deletecollection" }}
{{- $roles := list
  (dict "name" "viewer" "within" "view")
  (dict "name" "editor" "within" "edit" "resource" "plans" "verbs" $write)
  (dict "name" "approver" "within" "admin" "resource" "approvals" "verbs" (list "create" "delete"))
  (dict "name" "registrar" "within" "admin" "resource" "executors" "verbs" $write) }}
{{- range $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Name }}-{{ .name }}
  labels:
    {{- include "labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ .within }}: "true"
rules:
  - {apiGroups: [planifest.io], resources: [plans, executors, approvals], verbs: [get, list, watch]}
  {{- if .resource }}
  - {apiGroups: [planifest.io], resources: [{{ .resource }}], verbs: {{ toJson .verbs }}}
  {{- end }}
{{- end }}
