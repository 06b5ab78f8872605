import type { Attempt } from "../api/schemas";
import { Empty } from "../ui/notice";
import { printable } from "../ui/printable";
import { StatusBadge } from "../ui/status";
import { Duration, Moment } from "../ui/time";

export function Attempts({ history }: { history: Attempt[] }) {
  if (!history.length) return <Empty icon="clock" title="No attempt yet" />;
  return (
    <ol class="attempts" aria-label="Attempts, newest first">
      {history.toReversed().map((attempt, index) => (
        <li key={history.length - index} class="card">
          <div class="heading">
            <strong>
              Attempt {attempt.attempt}
              {attempt.isHealing && ", after drift"}
            </strong>
            <StatusBadge status={attempt.status} />
          </div>
          <p class="muted small">
            <Moment time={attempt.startedAt} /> · <Duration of={attempt} />
          </p>
          <p class="prose">{printable(attempt.message)}</p>
        </li>
      ))}
    </ol>
  );
}
