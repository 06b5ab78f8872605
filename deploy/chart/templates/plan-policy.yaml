{{- $name := printf "%s-plans" .Release.Name }}
{{- $fields := .Files.Get "plan-fields.json" | fromJson }}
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
        resources: [plans]
        operations: [CREATE, UPDATE]
  matchConditions:
    - {name: new-spec, expression: oldObject == null || object.spec != oldObject.spec}
  variables:
    - {name: spec, expression: dyn(object.spec)}
    - name: accounts
      expression: >-
        (has(variables.spec.serviceAccountName) ? [variables.spec.serviceAccountName] : []) +
        (has(variables.spec.serviceAccounts)
          ? variables.spec.serviceAccounts.map(key, variables.spec.serviceAccounts[key]) : [])
    - name: fields
      expression: {{ toJson $fields.executors | quote }}
    - name: unknownFields
      expression: >-
        [variables.spec.filter(key, !(key in {{ toJson $fields.spec }})).map(key, 'spec.' + key)] +
        variables.spec.phases.map(phase,
          phase.filter(key, !(key in {{ toJson $fields.phase }}))
            .map(key, string(phase.name) + ': ' + key) +
          phase.actions.map(action,
            (action.filter(key, !(key in {{ toJson $fields.action }})) +
             ['state', 'spec'].filter(part, part in action && action.executor in variables.fields)
               .map(part, action[part].filter(key, !(key in variables.fields[action.executor]))
                 .map(key, part + '.' + key).join(', ')).filter(keys, keys != ''))
            .map(key, string(action.name) + ': ' + key).join(', ')).filter(keys, keys != ''))
  validations:
    - expression: >-
        variables.accounts.all(name, name == {{ .Values.serviceAccounts.default | quote }} ||
          ['use', 'impersonate'].exists(verb, authorizer.group('').resource('serviceaccounts')
            .namespace(request.namespace).name(name).check(verb).allowed()))
      message: you need the verb use or impersonate on each service account that the plan names
      reason: Forbidden
    - expression: variables.unknownFields.all(found, size(found) == 0)
      messageExpression: >-
        'unknown fields: ' + variables.unknownFields.filter(found, size(found) > 0)
          .map(found, found.join(', ')).join(', ')
---
{{ include "policyBinding" (dict "name" $name "namespaces" .Values.namespaces) }}
