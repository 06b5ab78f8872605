apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: executors.planifest.io
spec:
  group: planifest.io
  scope: Namespaced
  names: {kind: Executor, plural: executors, singular: executor, categories: [planifest]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: URL, type: string, jsonPath: .spec.url}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A service that the plans of this namespace may name as an executor.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              # The operator reports a misspelt field, which would otherwise be dropped.
              x-kubernetes-preserve-unknown-fields: true
              required: [url]
              properties:
                url:
                  description: The service's address, with or without /execute.
                  type: string
                  pattern: '^https?://[^/]'
                tokenSecretRef:
                  description: Its bearer token, which the action's service account must be able to get.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [name, key]
                  properties:
                    name: {type: string}
                    key: {type: string}
                caBundle:
                  description: The authorities that its certificate is checked against, as PEM text.
                  type: string
                timeout:
                  description: For one attempt, unless the action has its own.
                  type: string
                  pattern: '^([0-9.]+(ms|s|m|h))+$'
                secrets:
                  description: The only secrets of a plan that it may be given.
                  type: array
                  items: {type: string}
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
                      lastTransitionTime: {type: string, format: date-time}
