# yaml-language-server: $schema=../../../schemas/plan.json
#
# Something to look at in the web page. It plays a delivery on this machine: its scripts only wait
# and print, and its hosts are folders under `root`.
#
#   muster serve
#   muster plan apply plan.yaml --var root=/tmp/tour      # in another terminal
apiVersion: planifest.io/v1alpha1
kind: Plan
metadata:
  name: checkout-{{ .vars.version }}
spec:
  variables:
    root: null
    version: 2.4.0
  phases:
    - name: build
      actions:
        - name: fetch-source
          executor: shell
          spec: {script: "sleep 0.4; echo Fetched {{ .vars.version }}"}
        - name: lint
          executor: shell
          dependsOn: [fetch-source]
          spec: {script: "sleep 0.7; echo No findings"}
        - name: unit-tests
          executor: shell
          dependsOn: [fetch-source]
          spec:
            script: |
              for suite in basket coupons payment shipping tax; do
                sleep 0.3
                printf '\033[32mPASS\033[0m %s\n' "$suite"
              done
        - name: build-image
          executor: shell
          dependsOn: [lint, unit-tests]
          spec: {script: "sleep 1.2; echo Built checkout:{{ .vars.version }}"}
        - name: scan-image
          executor: shell
          dependsOn: [build-image]
          spec: {script: "sleep 0.6; echo No vulnerabilities"}
    - name: staging
      actions:
        - name: migrate-database
          executor: shell
          dependsOn: [build/build-image]
          spec: {script: "sleep 0.5; echo Applied 2 migrations"}
        - name: roll-out
          executor: playbook
          dependsOn: [migrate-database, build/scan-image]
          spec: &roll-out
            playbook: release.yml
            inventory: hosts.ini
            vars: {root: "{{ .vars.root }}/staging", version: "{{ .vars.version }}"}
        - name: smoke-tests
          executor: shell
          dependsOn: [roll-out]
          spec: {script: "sleep 0.8; echo 12 checks passed"}
    - name: production
      actions:
        - name: go-live
          executor: pause
          dependsOn: [staging/smoke-tests]
          spec: {message: "{{ .vars.version }} has passed staging. Send it to production?"}
        - name: warm-caches
          executor: shell
          spec: {script: "for step in $(seq 20); do sleep 1; echo Warmed $step of 20; done"}
        - name: release
          executor: playbook
          dependsOn: [go-live, warm-caches]
          spec:
            <<: *roll-out
            vars: {root: "{{ .vars.root }}/production", version: "{{ .vars.version }}"}
        - name: announce
          executor: shell
          dependsOn: [release]
          spec: {script: "echo {{ .vars.version }} is live"}
