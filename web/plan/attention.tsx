import type { Action, Plan } from "../api/schemas";
import { planAddress } from "../shell/address";
import { Callout } from "../ui/notice";
import { printable } from "../ui/printable";
import { hasFailed, LOOKS } from "../ui/status";
import { isActive, question } from "./actions";
import { CommandButton } from "./commands";

const MOST_APPROVALS = 2;

/** What a person has to see to: approvals, and why the plan did not succeed. */
export function Attention({ plan }: { plan: Plan }) {
  const waiting = plan.actions.filter((action) => action.subject);
  const hasTrouble = !isActive(plan) && plan.status !== "Succeeded";
  return (
    <section class="attention" aria-label="Needs attention" aria-live="polite">
      {waiting.slice(0, MOST_APPROVALS).map((action) => (
        <Approval key={action.name} plan={plan} action={action} />
      ))}
      {waiting.length > MOST_APPROVALS && (
        <p class="muted small">{waiting.length - MOST_APPROVALS} more wait for approval.</p>
      )}
      {hasTrouble && <Trouble plan={plan} />}
    </section>
  );
}

function Approval({ plan, action }: { plan: Plan; action: Action }) {
  const buttons = (
    <>
      <CommandButton name="reject" plan={plan} action={action} />
      <CommandButton name="approve" plan={plan} action={action} />
    </>
  );
  return (
    <Callout tone="waiting" icon="paused" buttons={buttons}>
      <strong>
        <a href={planAddress(plan.name, "", { action: action.name })}>{action.name}</a> needs
        approval
      </strong>
      <p class="clamped">{question(action)}</p>
    </Callout>
  );
}

function Trouble({ plan }: { plan: Plan }) {
  const failed = plan.actions.filter((action) => hasFailed(action.status));
  const first = plan.status === "Failed" ? failed[0] : undefined;
  if (!first)
    return plan.message ? (
      <Callout {...LOOKS[plan.status]}>{printable(plan.message)}</Callout>
    ) : null;
  const logs = (
    <a class="button" href={planAddress(plan.name, "", { action: first.name, tab: "logs" })}>
      View logs
    </a>
  );
  return (
    <Callout {...LOOKS.Failed} buttons={plan.may.logs && logs}>
      <strong>
        <a href={planAddress(plan.name, "", { action: first.name })}>{first.name}</a>
        {failed.length > 1 && ` and ${failed.length - 1} more`} failed
      </strong>
      <p class="clamped">{printable(first.message)}</p>
    </Callout>
  );
}
