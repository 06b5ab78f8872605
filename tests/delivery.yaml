# A whole delivery in the shape of Planifest's walk-through. test_operator_chart.py sets the null variables.
apiVersion: planifest.io/v1alpha1
kind: Plan
metadata:
  name: accounts-v2.3.1-delivery
  annotations: {planifest.io/triggered-by: a-test}
spec:
  variables:
    serviceName: accounts
    gitCommit: 4f2a9c1
    imageRegistry: null
    serverImage: null
    desk: null
    testNamespace: null
    prodNamespace: null
  phases:
    - name: quality-gate
      actions:
        - name: code-lint
          executor: shell
          state: {exitCode: 0}
          spec:
            command: [/bin/sh, -c]
            args: ["echo ran >>lint-runs; until test -e may-end; do sleep 0.1; done; make -C source lint"]
        - name: security-scan
          executor: trivy
          dependsOn: [code-lint]
          state: {maxSeverity: HIGH}
          spec: {path: source, offline: true, cacheDir: cache}
    - name: build-and-push
      actions:
        - name: build-image
          executor: kaniko
          dependsOn: [quality-gate/security-scan]
          state: {imageBuilt: true}
          spec:
            context: /workspace/source
            dockerfile: Dockerfile
            destination: "{{ .vars.imageRegistry }}/{{ .vars.serviceName }}:{{ .vars.gitCommit }}"
            insecure: true
    - name: deploy-test
      actions:
        - name: deploy-test-k8s
          executor: kubernetes-apply
          dependsOn: [build-and-push/build-image]
          state: {deploymentReady: true}
          spec:
            namespace: "{{ .vars.testNamespace }}"
            # The lab's node cannot pull from a registry inside the cluster.
            manifest: &service |
              apiVersion: apps/v1
              kind: Deployment
              metadata:
                name: {{ .vars.serviceName }}
                annotations: {built: {{ .actions.build_image.outputs.digest | quote }}}
              spec:
                selector: {matchLabels: {app: {{ .vars.serviceName }}}}
                template:
                  metadata: {labels: {app: {{ .vars.serviceName }}}}
                  spec:
                    terminationGracePeriodSeconds: 0
                    containers:
                      - name: main
                        image: {{ .vars.serverImage }}
                        command: [sh, -c, echo ok >/tmp/health && exec httpd -f -p 8080 -h /tmp]
              ---
              apiVersion: v1
              kind: Service
              metadata:
                name: {{ .vars.serviceName }}
              spec:
                selector: {app: {{ .vars.serviceName }}}
                ports: [{port: 80, targetPort: 8080}]
        - name: run-integration-tests
          executor: shell
          dependsOn: [deploy-test-k8s]
          state: {exitCode: 0}
          spec:
            command: [/bin/sh, -c]
            args:
              - curl -fm 2 --retry 20 --retry-delay 1 --retry-all-errors
                http://{{ .vars.serviceName }}.{{ .vars.testNamespace }}.svc/health
    - name: deploy-production
      actions:
        - name: manual-approval
          executor: webhook-wait
          dependsOn: [deploy-test/run-integration-tests]
          state: {approved: true}
          spec:
            approvalUrl: "{{ .vars.desk }}/cgi-bin/ask"
        - name: deploy-prod-k8s
          executor: kubernetes-apply
          dependsOn: [manual-approval]
          state: {deploymentReady: true}
          spec:
            namespace: "{{ .vars.prodNamespace }}"
            manifest: *service
