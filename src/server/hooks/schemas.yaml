# The schemas of templates, triggers and callbacks.

Webhook:
  type: object
  nullable: true
  description: Without it, the template takes no webhook.
  required: [secret]
  additionalProperties: false
  properties:
    secret:
      type: object
      description: Where the server reads it; one of the two.
      additionalProperties: false
      properties:
        env: {type: string}
        file: {type: string}
    events: {type: array, items: {type: string}, description: By default only push.}
    branches: {type: array, items: {type: string}, description: Globs.}
    tags: {type: array, items: {type: string}, description: Globs.}
    when: {type: string, description: A JMESPath query of the payload that must hold.}
    variables:
      type: object
      description: A JMESPath query of the payload for each, or null to leave it as declared.
      additionalProperties: {type: string, nullable: true}
TemplateUpdate:
  type: object
  description: The body may also be the plan itself, in YAML or JSON, with any content type.
  required: [text]
  additionalProperties: false
  properties:
    text: {type: string, description: The plan's YAML or JSON.}
    folder:
      type: string
      description: An absolute path on the server. Without it, each plan gets a workspace.
    webhook: {$ref: "#/components/schemas/Webhook"}
Template:
  type: object
  required: [name, folder, webhook, updatedBy, updatedAt]
  properties:
    name: {type: string}
    text: {type: string, description: A list leaves it out.}
    folder: {type: string}
    webhook: {$ref: "#/components/schemas/Webhook"}
    updatedBy: {type: string}
    updatedAt: {$ref: "#/components/schemas/Time"}
TemplateList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/Template"}}
    next: {$ref: "#/components/schemas/Cursor"}
TemplateRun:
  type: object
  additionalProperties: false
  properties:
    variables: {type: object, description: Only those that the template declares.}
    commit: {type: string, description: For .git.commit; by default the variable gitCommit.}
WebhookPayload:
  type: object
  description: As GitHub or GitLab sends it.
Triggered:
  type: object
  required: [name, created]
  properties:
    name: {type: string, nullable: true, description: Of the plan; null if the event is ignored.}
    created: {type: boolean}
    reason: {type: string, description: Why the event is ignored.}
Callback:
  type: object
  properties:
    status: {type: string, description: "From an executor: RUNNING, SUCCEEDED or FAILED."}
    message: {type: string}
    outputs: {type: object}
    approved: {type: boolean, description: From an approver.}
    by: {type: string, description: Who has decided.}
    comment: {type: string}
Receipt:
  type: object
  required: [accepted]
  properties:
    accepted: {type: boolean, description: False if a final report came before it.}
