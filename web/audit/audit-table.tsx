import type { ComponentChildren } from "preact";
import type { AuditEntry } from "../api/schemas";
import { amended, planAddress } from "../shell/address";
import { printable } from "../ui/printable";
import { Badge, LOOKS, type Look } from "../ui/status";
import { Table } from "../ui/table";
import { Moment } from "../ui/time";

const COLUMNS = ["Time", "Actor", "Event", "Plan", "Detail"];
const OTHER_EVENT: Look = { tone: "idle", icon: "info" };
const EVENT_LOOKS = new Map<string, Look>([
  ...Object.entries(LOOKS),
  ["Running", { tone: "busy", icon: "replaced" }],
  ["Approved", { tone: "good", icon: "check" }],
  ["Rejected", { tone: "bad", icon: "close" }],
  ["Refused", { tone: "bad", icon: "lock" }],
  ["ResourceActionRan", { tone: "odd", icon: "cube" }],
  ["ResourceActionFailed", { tone: "bad", icon: "cube" }],
]);

function Only(props: { name: string; value: string; children: ComponentChildren }) {
  const address = amended({ [props.name]: props.value, cursor: null });
  return (
    <a class="only" href={address} title={`Show only this ${props.name}`}>
      {props.children}
    </a>
  );
}

export function AuditTable({ entries }: { entries: AuditEntry[] }) {
  return (
    <Table label="Audit log" kind="audit" columns={COLUMNS}>
      {entries.map(({ id, time, actor, event, plan, action, detail }) => (
        <tr key={id}>
          <td class="muted">
            <Moment time={time} />
          </td>
          <td>
            <Only name="actor" value={actor}>
              {printable(actor)}
            </Only>
          </td>
          <td>
            <Only name="event" value={event}>
              <Badge look={EVENT_LOOKS.get(event) ?? OTHER_EVENT}>{event}</Badge>
            </Only>
          </td>
          <td>
            {plan && <a href={planAddress(plan)}>{printable(plan)}</a>}
            <div class="muted small">{printable(action)}</div>
          </td>
          <td class="prose">{printable(detail)}</td>
        </tr>
      ))}
    </Table>
  );
}
