import type { Action, Plan } from "../api/schemas";
import { ownName } from "../plan/actions";
import { planAddress } from "../shell/address";
import { Empty } from "../ui/notice";
import { useVisibleRows } from "../ui/rows";
import { LOOKS, StatusIcon } from "../ui/status";
import { formatDuration, interval, length, useNow } from "../ui/time";
import { type Axis, axisOf } from "./axis";
import "./timeline.css";

const ROW_HEIGHT = 34;

interface Props {
  plan: Plan;
  selected?: string;
  matches(action: Action): boolean;
}

export function Timeline({ plan, selected, matches }: Props) {
  const now = useNow();
  const axis = axisOf(plan, now);
  const rows = plan.actions
    .filter(matches)
    .flatMap((action, index, all) =>
      action.phase === all[index - 1]?.phase ? [action] : [action.phase, action],
    );
  const { scroller, visible, before, after } = useVisibleRows(rows, ROW_HEIGHT);
  return (
    <div
      class="timeline card"
      ref={scroller}
      style={{ "--row": `${ROW_HEIGHT}px`, "--tick": axis.share(axis.step) }}
    >
      <div class="timeline-row timeline-axis" aria-hidden="true">
        <span>Action</span>
        <span class="track">
          {axis.ticks.map((tick) => (
            <span key={tick} style={{ left: axis.share(tick) }}>
              {tick ? formatDuration(tick) : "0"}
            </span>
          ))}
        </span>
        <span>Time</span>
      </div>
      {rows.length === 0 && <Empty icon="search" title="No action matches" />}
      <nav aria-label="Timeline" style={{ padding: `${before}px 0 ${after}px` }}>
        {visible.map((row) =>
          typeof row === "string" ? (
            <h2 key={row} class="timeline-phase clipped">
              {row}
            </h2>
          ) : (
            <Row
              key={row.name}
              plan={plan.name}
              action={row}
              axis={axis}
              now={now}
              isSelected={row.name === selected}
            />
          ),
        )}
      </nav>
    </div>
  );
}

interface RowProps {
  plan: string;
  action: Action;
  axis: Axis;
  now: number;
  isSelected: boolean;
}

function Row({ plan, action, axis, now, isSelected }: RowProps) {
  const span = interval(action, now);
  const isEarlier = span && span.start < axis.start;
  return (
    <a
      class="timeline-row"
      href={planAddress(plan, "timeline", { action: action.name })}
      data-action={action.name}
      aria-current={isSelected || undefined}
    >
      <span class="timeline-name">
        <StatusIcon status={action.status} />
        <span class="clipped">{ownName(action)}</span>
      </span>
      <span class="track">
        {isEarlier && <span class="muted small">in an earlier round</span>}
        {span && !isEarlier && (
          <span
            class="bar"
            data-tone={LOOKS[action.status].tone}
            style={{
              left: axis.share(span.start - axis.start),
              width: axis.share(span.end - span.start),
            }}
          />
        )}
      </span>
      <span class="muted small">{length(action, now)}</span>
    </a>
  );
}
