Error:
  type: object
  required: [error]
  properties:
    error: {type: string, description: "What went wrong, for people."}
    status: {type: integer, description: The answer's HTTP status.}
    code: {type: string, description: "The same in words, such as not_found."}
Health:
  type: object
  required: [status]
  properties:
    status: {type: string, enum: [ok]}
OpenApi:
  type: object
  required: [openapi, info, paths, components]
