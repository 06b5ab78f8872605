apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: approvals.planifest.io
spec:
  group: planifest.io
  scope: Namespaced
  names: {kind: Approval, plural: approvals, singular: approval, categories: [planifest]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Plan, type: string, jsonPath: .spec.plan}
        - {name: Approved, type: boolean, jsonPath: .spec.approved}
        - {name: Approver, type: string, jsonPath: .spec.approver}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: One person's decision on an action that waits.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [plan, request, approved, approver]
              x-kubernetes-validations:
                - {rule: self == oldSelf, message: a decision cannot be changed}
              properties:
                plan:
                  description: The name of a Plan in this namespace.
                  type: string
                  maxLength: 253
                request:
                  description: From the Plan's status.waitingForApproval.
                  type: string
                  maxLength: 32
                  pattern: '^[0-9a-f]{32}$'
                approved:
                  description: False rejects.
                  type: boolean
                approver:
                  description: Your user name, as `kubectl auth whoami` prints it.
                  type: string
                  minLength: 1
                  maxLength: 512
                comment: {type: string, maxLength: 1000}
            status:
              type: object
              properties:
                state: {type: string, enum: [Accepted, Refused]}
                message: {type: string}
