import type { Action, ActionDetail, Plan } from "../api/schemas";
import { amended } from "../shell/address";
import { Code } from "../ui/code";
import { Facts, Section } from "../ui/facts";
import { Callout } from "../ui/notice";
import { printable } from "../ui/printable";
import { LOOKS, StatusIcon } from "../ui/status";
import { Duration, length, Moment } from "../ui/time";

const MOST_LINKS = 30;

interface Props {
  plan: Plan;
  action: Action;
  detail: ActionDetail;
}

export function Overview({ plan, action, detail }: Props) {
  const needed = new Set(action.dependsOn);
  const links = (isLinked: (other: Action) => boolean) => {
    const others = plan.actions.filter(isLinked);
    return others.length > 0 && <ActionLinks actions={others} />;
  };
  return (
    <>
      {action.message && (
        <Callout {...LOOKS[action.status]}>
          <p class="prose">{printable(action.message)}</p>
        </Callout>
      )}
      {action.description && <p class="prose">{printable(action.description)}</p>}
      <Facts
        facts={[
          ["Started", action.startedAt && <Moment time={action.startedAt} />],
          ["Duration", length(action, 0) && <Duration of={action} />],
          ["Next attempt", action.retryAt && <Moment time={action.retryAt} />],
          ["Depends on", links((other) => needed.has(other.name))],
          ["Needed by", links((other) => other.dependsOn.includes(action.name))],
          ["On failure", links((other) => other.name === action.remedy)],
        ]}
      />
      <Comparison detail={detail} />
    </>
  );
}

function ActionLinks({ actions }: { actions: Action[] }) {
  return (
    <ul class="action-links">
      {actions.slice(0, MOST_LINKS).map(({ name, status }) => (
        <li key={name}>
          <StatusIcon status={status} />
          <a href={amended({ action: name })}>{name}</a>
        </li>
      ))}
      {actions.length > MOST_LINKS && <li>and {actions.length - MOST_LINKS} more</li>}
    </ul>
  );
}

function Comparison({ detail }: { detail: ActionDetail }) {
  const { declared, desired, desiredError, observed, diff } = detail;
  return (
    <>
      {diff && (
        <Section title="Last difference">
          <Code text={diff} language="diff" label="Last difference" />
        </Section>
      )}
      <div class="comparison">
        <Section title="Desired">
          <Code text={desired ?? declared} language="yaml" label="Desired" />
          {desiredError && <p class="muted small">Shown as written: {printable(desiredError)}</p>}
        </Section>
        <Section title="Observed">
          {observed ? (
            <Code text={observed} language="yaml" label="Observed" />
          ) : (
            <p class="muted">Nothing has been observed yet.</p>
          )}
        </Section>
      </div>
    </>
  );
}
