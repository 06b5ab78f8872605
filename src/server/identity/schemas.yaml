LoginOptions:
  type: object
  required: [oidc]
  properties:
    oidc: {type: boolean, description: Whether /auth/login works.}
TokenLogin:
  type: object
  properties:
    token: {type: string}
Session:
  type: object
  required: [oidc, user, name, groups, role, actor, csrfToken, expiresAt, permissions]
  properties:
    oidc: {type: boolean, description: Whether /auth/login works.}
    user: {type: string, description: As the policy names the caller.}
    name: {type: string, description: For people to read.}
    groups: {type: array, items: {type: string}}
    role: {type: string, description: That a token or a login link gives; otherwise empty.}
    actor: {type: string, description: As the audit log names the caller.}
    csrfToken:
      type: string
      description: Send it as X-CSRF-Token with the cookie, on every request but a GET.
    expiresAt: {$ref: "#/components/schemas/Time"}
    permissions:
      type: object
      description: What the caller may do whatever the plan or template is called.
      required: [submit, audit, templates, metrics]
      properties:
        submit: {type: boolean}
        audit: {type: boolean}
        templates: {type: boolean}
        metrics: {type: boolean}
