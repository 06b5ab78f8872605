# yaml-language-server: $schema=../../schemas/plan.json
#
# For `kubectl apply`: a step that runs as a Job, an approval, and an object that is kept in place.
apiVersion: planifest.io/v1alpha1
kind: Plan
metadata:
  name: greeter
spec:
  variables: {audience: world}
  phases:
    - name: build
      actions:
        - name: compose
          executor: shell
          spec:
            script: echo Hello, {{ .vars.audience }}
    - name: release
      actions:
        - name: sign-off
          executor: pause
          spec:
            message: Publish "{{ .actions.compose.outputs.stdout }}"?
        - name: publish
          executor: kubernetes
          dependsOn: [sign-off]
          spec:
            manifest: |
              apiVersion: v1
              kind: ConfigMap
              metadata: {name: greeting}
              data:
                text: {{ .actions.compose.outputs.stdout | quote }}
