# Unknown fields are preserved at every level of the spec, so that a misspelt one is never dropped:
# the chart's admission policy refuses it, and without that the operator reports it in the status.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: plans.planifest.io
spec:
  group: planifest.io
  scope: Namespaced
  names: {kind: Plan, plural: plans, singular: plan, categories: [planifest]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Phase, type: string, jsonPath: .status.currentPhase}
        - {name: Done, type: string, jsonPath: .status.progress}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: A delivery, as phases of actions that each declare a state.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [phases]
              properties:
                description: &description
                  description: For people.
                  x-kubernetes-preserve-unknown-fields: true
                variables:
                  description: What templates read as .vars.NAME.
                  <<: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                secrets:
                  description: What templates read as .secrets.NAME.
                  type: object
                  additionalProperties:
                    <<: *open
                    required: [secretKeyRef]
                    properties:
                      secretKeyRef:
                        description: A key of a Secret that the action's service account may get.
                        <<: *open
                        required: [name, key]
                        properties:
                          name: &text {x-kubernetes-int-or-string: true}
                          key: *text
                          namespace: *text
                serviceAccountName:
                  description: The service account of this namespace that the plan acts as.
                  <<: &account {type: string, maxLength: 253, pattern: '^[a-z0-9][-a-z0-9.]*$'}
                serviceAccounts:
                  description: Other service accounts for some executors, by the executor's name.
                  type: object
                  maxProperties: 64
                  additionalProperties: *account
                job: &job
                  description: The images, resources, runtime class and workspace of its Jobs.
                  <<: *open
                timeout: &timeout
                  description: For one attempt at an action.
                  <<: &duration
                    x-kubernetes-int-or-string: true
                    pattern: '^\s*(([0-9.]+(ns|us|µs|ms|s|m|h))+|0)\s*$|\{\{'
                retryPolicy: &retryPolicy
                  description: How often an action is tried, and how long it waits in between.
                  <<: *open
                  properties:
                    maxAttempts: {x-kubernetes-int-or-string: true, minimum: 1, maximum: 10000}
                    backoff:
                      <<: *open
                      properties:
                        initialInterval: *duration
                        maxInterval: *duration
                        multiplier: {x-kubernetes-preserve-unknown-fields: true, minimum: 1}
                onFailure: &onFailure
                  description: 'stopPlan, stopPhase, continue or {run: ACTION}.'
                  x-kubernetes-preserve-unknown-fields: true
                  pattern: '^(stopPlan|stopPhase|continue)$|\{\{'
                phases:
                  description: They run in this order.
                  type: array
                  minItems: 1
                  items:
                    <<: *open
                    required: [name, actions]
                    properties:
                      name: &name {x-kubernetes-int-or-string: true, minLength: 1}
                      description: *description
                      job: *job
                      timeout: *timeout
                      retryPolicy: *retryPolicy
                      onFailure: *onFailure
                      actions:
                        description: They run at once, as far as dependsOn allows.
                        type: array
                        minItems: 1
                        items:
                          <<: *open
                          required: [name, executor]
                          properties:
                            name: *name
                            description: *description
                            executor:
                              description: A built-in executor, or an Executor of this namespace.
                              type: string
                              minLength: 1
                            state:
                              description: The executor's fields, here or under spec.
                              <<: *open
                            spec:
                              description: The executor's fields, here or under state.
                              <<: *open
                            dependsOn:
                              description: The actions that come first, as ACTION or PHASE/ACTION.
                              x-kubernetes-preserve-unknown-fields: true
                            when:
                              description: A template that gives true or false.
                              x-kubernetes-preserve-unknown-fields: true
                            job: *job
                            timeout: *timeout
                            retryPolicy: *retryPolicy
                            onFailure: *onFailure
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: &time {type: string, format: date-time}
                <<: &course
                  state:
                    description: >-
                      Pending, Running, Waiting, Succeeded, Failed, Skipped, Interrupted, Cancelled
                      or Superseded; for a plan also Invalid.
                    type: string
                  message: {type: string}
                  startedAt: *time
                  finishedAt: *time
                currentPhase: {type: string}
                progress:
                  description: How many of the actions have succeeded or need not run.
                  type: string
                phases:
                  type: array
                  items:
                    type: object
                    properties:
                      <<: *course
                      name: {type: string}
                      actions:
                        type: array
                        items:
                          type: object
                          properties:
                            <<: *course
                            name: {type: string}
                            executor: {type: string}
                            attempts: {type: integer}
                waitingForApproval:
                  type: array
                  items:
                    type: object
                    properties:
                      action: {type: string}
                      request:
                        description: What an Approval must name.
                        type: string
                resume:
                  description: The operator's own records, from which any leader carries on.
                  type: string
