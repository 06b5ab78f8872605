{{- $name := printf "%s-approvals" .Release.Name }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [planifest.io], apiVersions: ["*"], resources: [approvals], operations: [CREATE]}
  validations:
    - expression: object.spec.approver == request.userInfo.username
      messageExpression: "'spec.approver must be your own user name: ' + request.userInfo.username"
      reason: Forbidden
---
{{ include "policyBinding" (dict "name" $name "namespaces" .Values.namespaces) }}
