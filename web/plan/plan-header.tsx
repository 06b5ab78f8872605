import type { Plan } from "../api/schemas";
import { Facts } from "../ui/facts";
import { Progress, StatusBadge } from "../ui/status";
import { Ago, Duration, length } from "../ui/time";
import { isActive, isRetriable } from "./actions";
import { CommandButton } from "./commands";

export function PlanHeader({ plan }: { plan: Plan }) {
  const canRetry = !isActive(plan) && (isRetriable(plan) || plan.actions.some(isRetriable));
  return (
    <div class="plan-header">
      <div class="plan-title">
        <h1>{plan.name}</h1>
        <span role="status">
          <StatusBadge status={plan.status} />
        </span>
      </div>
      <div class="buttons">
        {canRetry && <CommandButton name="retry" plan={plan} />}
        <CommandButton name={isActive(plan) ? "cancel" : "delete"} plan={plan} />
      </div>
      <Facts
        isInline
        facts={[
          ["Progress", <Progress key="progress" counts={plan.counts} />],
          ["Submitted by", plan.submitters.join(", ")],
          ["Started", plan.startedAt && <Ago time={plan.startedAt} />],
          ["Duration", length(plan, 0) && <Duration of={plan} />],
          ["Round", plan.round > 1 && plan.round],
        ]}
      />
    </div>
  );
}
