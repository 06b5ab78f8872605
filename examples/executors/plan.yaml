# Runs a project's pipeline in GitLab, and goes on once that has succeeded.
# Start gitlab_pipeline.py, and then in this folder: muster plan apply plan.yaml --var project=...
apiVersion: planifest.io/v1alpha1
kind: Plan
metadata: {name: acceptance}
spec:
  variables:
    project: shop/acceptance-tests
    branch: main
    version: 1.5.0
  phases:
    - name: test
      actions:
        - name: pipeline
          executor: gitlab-pipeline
          spec:
            project: "{{ .vars.project }}"
            ref: "{{ .vars.branch }}"
            variables: {VERSION: "{{ .vars.version }}"}
    - name: release
      actions:
        - name: announce
          executor: shell
          spec:
            script: echo {{ .vars.version }} has passed {{ .actions.pipeline.outputs.url }}
