# The schemas of the OpenAPI document, by the names that routes give.

Status:
  type: string
  description: Waiting is for an approval or for the next attempt.
  enum: [Pending, Running, Waiting, Succeeded, Failed, Skipped, Interrupted, Cancelled, Superseded]
Time:
  type: string
  format: date-time
  nullable: true
  description: In UTC, with milliseconds; null for never.
Cursor:
  type: string
  nullable: true
  description: Pass it as `cursor` for the next page; null on the last.
Counts:
  type: object
  description: How many there are of each status; those with none are left out.
  additionalProperties: {type: integer}

PlanSummary:
  type: object
  required: [name, status, message, startedAt, finishedAt, round, digest, submitters, counts]
  properties: &plan-summary
    name: {type: string}
    status: {$ref: "#/components/schemas/Status"}
    message: {type: string}
    startedAt: {$ref: "#/components/schemas/Time"}
    finishedAt: {$ref: "#/components/schemas/Time"}
    round: {type: integer, description: Goes up when a finished or changed plan is applied.}
    digest: {type: string, description: Of its content and variables.}
    submitters: {type: array, items: {type: string}}
    counts: {$ref: "#/components/schemas/Counts"}
PlanList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/PlanSummary"}}
    next: {$ref: "#/components/schemas/Cursor"}
Plan:
  type: object
  required: [name, status, message, startedAt, finishedAt, round, digest, submitters, counts,
             phases, actions, may]
  properties:
    <<: *plan-summary
    phases:
      type: array
      items:
        type: object
        required: [name, description]
        properties:
          name: {type: string}
          description: {type: string}
    actions:
      type: array
      description: In the order of the file.
      items: {$ref: "#/components/schemas/Action"}
    may:
      type: object
      description: What the policy lets the caller do with it.
      required: [submit, approve, retry, cancel, delete, logs]
      additionalProperties: {type: boolean}
Action:
  type: object
  required: [name, status, attempts, message, startedAt, finishedAt, outputs, retryAt, subject,
             phase, description, executor, dependsOn, remedy, isRemedy]
  properties: &action
    name: {type: string, description: phase/action}
    status: {$ref: "#/components/schemas/Status"}
    attempts: {type: integer}
    message: {type: string, description: "What it found or did, or what it waits for."}
    startedAt: {$ref: "#/components/schemas/Time"}
    finishedAt: {$ref: "#/components/schemas/Time"}
    outputs: {type: object}
    retryAt: {$ref: "#/components/schemas/Time"}
    subject:
      type: string
      nullable: true
      description: Set while it waits for an approval. It stands for what would be approved.
    phase: {type: string}
    description: {type: string}
    executor: {type: string}
    dependsOn:
      type: array
      description: Those that it names, and those whose results it reads.
      items: {type: string}
    remedy: {type: string, nullable: true, description: The action that runs if this one fails.}
    isRemedy: {type: boolean}
ActionList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/Action"}}
    next: {$ref: "#/components/schemas/Cursor"}
ActionDetail:
  type: object
  required: [name, status, attempts, message, outputs, declared, desired, desiredError, observed,
             diff, history, grid]
  properties:
    <<: *action
    declared: {type: string, description: "Its fields as they were written, in YAML."}
    desired:
      type: string
      nullable: true
      description: The same, rendered, with secrets masked; null if `desiredError` says why not.
    desiredError: {type: string, nullable: true}
    observed:
      type: string
      nullable: true
      description: What its last attempt found, in YAML; null if it has had none.
    diff:
      type: string
      nullable: true
      description: The last difference that was observed. Like `grid`, it takes `logs` `get`.
    history:
      type: array
      description: Its last 200 attempts, oldest first.
      items: {$ref: "#/components/schemas/Attempt"}
    grid: {$ref: "#/components/schemas/Grid"}
Attempt:
  type: object
  required: [attempt, startedAt, finishedAt, status, message, isHealing]
  properties:
    attempt: {type: integer, description: As in the log; new inputs start at 1 again.}
    startedAt: {$ref: "#/components/schemas/Time"}
    finishedAt: {$ref: "#/components/schemas/Time"}
    status: {$ref: "#/components/schemas/Status"}
    message: {type: string}
    isHealing: {type: boolean, description: It followed drift.}
Grid:
  type: object
  nullable: true
  description: The hosts and tasks of a playbook's or a module's last run.
  required: [hosts, hostCount, tasks, taskCount, failures]
  properties:
    hosts:
      type: array
      description: Up to 200. Of more, those that failed and then those that changed come first.
      items: {type: string}
    hostCount: {type: integer}
    tasks:
      type: array
      description: The first 1,000.
      items:
        type: object
        required: [name, play, cells, counts]
        properties:
          name: {type: string}
          play: {type: string}
          cells:
            type: string
            description: >-
              A letter for each of `hosts`: o ok, c changed, f failed, i failed and ignored,
              u unreachable, s skipped, and a dot for no result.
          counts:
            type: object
            description: Of all hosts, by ok, changed, failed, ignored, unreachable and skipped.
            additionalProperties: {type: integer}
    taskCount: {type: integer}
    failures:
      type: array
      description: The first 100.
      items:
        type: object
        required: [host, task, message]
        properties:
          host: {type: string}
          task: {type: integer, description: An index of `tasks`.}
          message: {type: string}
Source:
  type: object
  required: [file, folder, text, variables, commit]
  properties:
    file: {type: string}
    folder: {type: string}
    text: {type: string}
    variables: {type: object, additionalProperties: {type: string}}
    commit: {type: string}
Graph:
  type: object
  required: [format, text]
  properties:
    format: {type: string, enum: [mermaid, dot]}
    text: {type: string}

Submission:
  type: object
  description: The body may also be the plan itself, in YAML or JSON, with any content type.
  required: [text]
  additionalProperties: false
  properties:
    text: {type: string, description: The plan's YAML or JSON.}
    variables: {type: object, description: As --var gives them.}
    file: {type: string, description: What messages call the plan's file.}
    folder:
      type: string
      description: >-
        An absolute path on the server, from which relative paths count. Without it, the plan gets
        a workspace of its own.
    commit: {type: string, description: "For .git.commit, in a plan without a git action."}
    parallel: {type: integer, minimum: 1, maximum: 1000}
Accepted:
  type: object
  required: [name, status, joined, after]
  properties:
    name: {type: string}
    status: {$ref: "#/components/schemas/Status"}
    joined: {type: boolean, description: "The same content was under way already, and goes on."}
    after: {type: string, description: Pass it to the plan's events to miss nothing that follows.}
InvalidPlan:
  type: object
  description: The answer, with the status 400, to a plan that has problems.
  required: [error, problems]
  properties:
    error: {type: string}
    problems:
      type: array
      items:
        type: object
        required: [file, line, column, message]
        properties:
          file: {type: string}
          line: {type: integer}
          column: {type: integer}
          message: {type: string}
JsonSchema:
  type: object
DryRun:
  type: object
  required: [plan, changes]
  properties:
    plan: {$ref: "#/components/schemas/Plan"}
    changes:
      type: array
      items:
        type: object
        required: [action, status, message, isUnchanged, diff]
        properties:
          action: {type: string}
          status: {$ref: "#/components/schemas/Status"}
          message: {type: string}
          isUnchanged: {type: boolean}
          diff: {type: string}

Approval:
  type: object
  required: [plan, action, subject, message, since, submitters, permitted, needsAnother]
  properties:
    plan: {type: string}
    action: {type: string}
    subject: {type: string}
    message: {type: string}
    since: {$ref: "#/components/schemas/Time"}
    submitters: {type: array, items: {type: string}}
    permitted: {type: boolean, description: Whether the policy lets the caller decide.}
    needsAnother:
      type: boolean
      description: The caller has submitted it, and so may reject it but not approve it.
ApprovalList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/Approval"}}
    next: {$ref: "#/components/schemas/Cursor"}
Decision:
  type: object
  additionalProperties: false
  properties:
    action: {type: string, description: Needed only if several wait.}
    subject:
      type: string
      description: As it was shown. If the action now waits for another, the answer is 409.
    comment: {type: string, maxLength: 2000}
Decided:
  type: object
  required: [name, action, approved]
  properties:
    name: {type: string}
    action: {type: string}
    approved: {type: boolean}
Retry:
  type: object
  additionalProperties: false
  properties:
    action: {type: string, description: Only this one; other failures stand.}
    parallel: {type: integer, minimum: 1, maximum: 1000}
PlanName:
  type: object
  required: [name]
  properties:
    name: {type: string}

LogEntry:
  type: object
  required: [id, time, action, attempt, text]
  properties:
    id: {type: integer}
    time: {$ref: "#/components/schemas/Time"}
    action: {type: string}
    attempt: {type: integer}
    text: {type: string, description: Whole lines. It may hold control characters.}
LogList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/LogEntry"}}
    next: {$ref: "#/components/schemas/Cursor"}
PlanChange:
  type: object
  required: [name, status, message, counts, actions, transitions, logs]
  properties:
    <<: *plan-summary
    actions:
      type: array
      description: Those that differ from what the stream last told.
      items: {$ref: "#/components/schemas/Action"}
    transitions:
      type: array
      description: Each status that the plan or an action has passed through since, in order.
      items:
        type: object
        required: [time, action, event, detail]
        properties:
          time: {$ref: "#/components/schemas/Time"}
          action: {type: string, description: Empty for the plan itself.}
          event: {type: string}
          detail: {type: string}
    logs:
      type: array
      description: Empty unless the query has `logs`.
      items: {$ref: "#/components/schemas/LogEntry"}

Resource:
  type: object
  required: [plan, planAction, cluster, group, version, kind, namespace, name, path, health,
             actions, error]
  properties: &resource
    plan: {type: string}
    planAction: {type: string, description: The action of the plan that declares it.}
    cluster: {type: string}
    group: {type: string}
    version: {type: string}
    kind: {type: string}
    namespace: {type: string}
    name: {type: string}
    path: {type: string, description: Of its own route. Its actions are under PATH/actions/NAME.}
    health:
      type: object
      nullable: true
      description: Null if no script or rule covers its kind.
      required: [status, message]
      properties:
        status: {type: string, enum: [Healthy, Suspended, Progressing, Missing, Degraded, Unknown]}
        message: {type: string}
    actions:
      type: array
      items:
        type: object
        required: [name, displayName, iconClass, disabled, permitted, parameters]
        properties:
          name: {type: string}
          displayName: {type: string}
          iconClass: {type: string}
          disabled: {type: boolean}
          permitted: {type: boolean}
          parameters: {type: array, items: {type: string}}
    error:
      type: string
      nullable: true
      description: Why it could not be read, or why a script failed on it.
ResourceList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/Resource"}}
    next: {$ref: "#/components/schemas/Cursor"}
ResourceDetail:
  type: object
  required: [plan, kind, name, health, actions, error, live]
  properties:
    <<: *resource
    live: {type: string, nullable: true, description: "In YAML, with a Secret's data masked."}
ResourceActionRequest:
  type: object
  additionalProperties: false
  properties:
    parameters: {type: object, additionalProperties: {type: string}}
    planAction:
      type: string
      description: Needed only if the plan has objects of this name on several clusters.
    preview:
      type: string
      description: The `digest` of the preview that was shown. If it differs now, the answer is 409.
ResourceActionResult:
  type: object
  required: [digest, operations, selfHealing]
  properties:
    digest: {type: string}
    operations:
      type: array
      description: Empty if the action changes nothing.
      items:
        type: object
        required: [operation, object, diff]
        properties:
          operation: {type: string, enum: [patch, create]}
          object: {type: string}
          diff: {type: string, description: Unified.}
    selfHealing:
      type: object
      required: [undoes, fields]
      properties:
        undoes: {type: boolean}
        fields:
          type: array
          description: Those that the action changes and the plan's manifest sets.
          items: {type: string}

AuditEntry:
  type: object
  required: [id, time, actor, event, plan, action, detail, hash]
  properties:
    id: {type: integer}
    time: {$ref: "#/components/schemas/Time"}
    actor: {type: string}
    event: {type: string}
    plan: {type: string}
    action: {type: string}
    detail: {type: string}
    hash: {type: string}
AuditList:
  type: object
  required: [items, next]
  properties:
    items: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
    next: {$ref: "#/components/schemas/Cursor"}
AuditVerdict:
  type: object
  required: [ok, entries, hash, error]
  properties:
    ok: {type: boolean}
    entries: {type: integer}
    hash: {type: string, description: Of the last entry.}
    error: {type: string, nullable: true}
