{{/* The token goes to the Executor's URL, read with the rights of whichever plan uses it. */}}
{{- $name := printf "%s-executors" .Release.Name }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [planifest.io]
        apiVersions: ["*"]
        resources: [executors]
        operations: [CREATE, UPDATE]
  matchConditions:
    - {name: new-spec, expression: oldObject == null || object.spec != oldObject.spec}
  validations:
    - expression: >-
        !has(object.spec.tokenSecretRef) || authorizer.group('').resource('secrets')
          .namespace(request.namespace).name(object.spec.tokenSecretRef.name).check('get').allowed()
      message: you need the verb get on the Secret that tokenSecretRef names
      reason: Forbidden
---
{{ include "policyBinding" (dict "name" $name "namespaces" .Values.namespaces) }}
