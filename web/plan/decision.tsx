import { api } from "../api/client";
import { useLoad } from "../api/load";
import type { Action, ApprovalList, Plan, Source } from "../api/schemas";
import { Facts, Section, Values } from "../ui/facts";
import { Callout } from "../ui/notice";
import { Ago } from "../ui/time";
import { question } from "./actions";
import type { Target } from "./commands";

const MOST_NAMES = 12;
/** The outputs that say what is being delivered. */
const ARTIFACTS = ["commit", "reference"];

/** The pending actions that depend on it, however indirectly, or are in later phases. */
function heldUp(plan: Plan, gate: Action): Action[] {
  const phases = plan.phases.map(({ name }) => name);
  const later = new Set(phases.slice(phases.indexOf(gate.phase) + 1));
  const dependents = new Set([gate.name]);
  for (const name of dependents)
    for (const action of plan.actions)
      if (action.dependsOn.includes(name)) dependents.add(action.name);
  return plan.actions.filter(
    ({ name, phase, status, isRemedy }) =>
      status === "Pending" && !isRemedy && (dependents.has(name) || later.has(phase)),
  );
}

function artifacts(plan: Plan): Record<string, unknown> {
  return Object.fromEntries(
    plan.actions.flatMap(({ name, outputs }) =>
      ARTIFACTS.filter((key) => outputs[key]).map((key) => [name, outputs[key]]),
    ),
  );
}

/** What an approval would cover, and the field for a comment. */
export function Decision({ plan, action }: Target) {
  const source = useLoad<Source>(api`/plans/${plan.name}/source`).data;
  const approvals = useLoad<ApprovalList>(api`/plans/${plan.name}/approvals`).data?.items;
  if (!action) return null;
  const needsAnother = approvals?.find((each) => each.action === action.name)?.needsAnother;
  const next = heldUp(plan, action);
  const groups = {
    "Variables given": source?.variables ?? {},
    "Commits and images": artifacts(plan),
  };
  return (
    <>
      {needsAnother && (
        <Callout tone="waiting" icon="person">
          You submitted this plan, so someone else has to approve it. You can still reject it.
        </Callout>
      )}
      <p class="prose">{question(action)}</p>
      <Facts
        facts={[
          ["Plan", plan.name],
          ["Digest", <code key="digest">{plan.digest}</code>],
          ["Commit", source?.commit && <code>{source.commit}</code>],
          ["Submitted by", plan.submitters.join(", ")],
          ["Asked", action.startedAt && <Ago time={action.startedAt} />],
        ]}
      />
      {Object.entries(groups).map(
        ([title, values]) =>
          Object.keys(values).length > 0 && (
            <Section key={title} title={title}>
              <Values values={values} />
            </Section>
          ),
      )}
      {next.length > 0 && (
        <Section title="Runs once it is approved">
          <ul class="tags">
            {next.slice(0, MOST_NAMES).map(({ name }) => (
              <li key={name}>{name}</li>
            ))}
            {next.length > MOST_NAMES && <li>and {next.length - MOST_NAMES} more</li>}
          </ul>
        </Section>
      )}
      <label class="field">
        Comment for the audit log (optional)
        <textarea name="comment" rows={2} maxLength={2000} />
      </label>
    </>
  );
}
