import type { PlanSummary } from "../api/schemas";
import { planAddress } from "../shell/address";
import { printable } from "../ui/printable";
import { Progress, StatusBadge } from "../ui/status";
import { Table } from "../ui/table";
import { Ago, Duration } from "../ui/time";

const COLUMNS = ["Plan", "Status", "Progress", "Submitted by", "Started", "Duration"];

export function PlanTable({ plans }: { plans: PlanSummary[] }) {
  return (
    <Table label="Plans" kind="plans" columns={COLUMNS}>
      {plans.map((plan) => (
        <tr key={plan.name}>
          <td>
            <a class="plan-link clipped" href={planAddress(plan.name)}>
              {plan.name}
            </a>
            <span class="clipped muted small">{printable(plan.message)}</span>
          </td>
          <td>
            <StatusBadge status={plan.status} />
          </td>
          <td>
            <Progress counts={plan.counts} />
          </td>
          <td class="muted">
            <span class="clipped">{plan.submitters.join(", ")}</span>
          </td>
          <td class="muted">
            <Ago time={plan.startedAt} />
          </td>
          <td class="muted">
            <Duration of={plan} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
