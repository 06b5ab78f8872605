import type { ApprovalList } from "../api/schemas";
import { question } from "../plan/actions";
import { planAddress } from "../shell/address";
import { Callout } from "../ui/notice";

/** A plan that waits for a person may be far down the list, or count as running. */
export function Approvals({ approvals: { items, next } }: { approvals: ApprovalList }) {
  return items.length ? (
    <Callout tone="waiting" icon="paused">
      <strong>Waiting for approval</strong>
      <ul class="approvals">
        {items.map((approval) => (
          <li key={`${approval.plan} ${approval.action}`} class="clipped">
            <a href={planAddress(approval.plan, "", { action: approval.action })}>
              {approval.plan}: {approval.action}
            </a>
            {question(approval)}
          </li>
        ))}
      </ul>
      {next && <a href="/?status=Waiting">Show the waiting plans</a>}
    </Callout>
  ) : null;
}
