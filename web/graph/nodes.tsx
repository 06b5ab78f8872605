import { memo } from "preact/compat";
import type { Action, Counts, Plan } from "../api/schemas";
import { ownName } from "../plan/actions";
import { planAddress } from "../shell/address";
import { Icon } from "../ui/icon";
import { LOOKS, Progress } from "../ui/status";
import { Duration } from "../ui/time";
import { boxStyle } from "./geometry";
import type { PlacedNode, PlacedPhase } from "./layout";

interface NodeProps {
  plan: string;
  action: Action;
  box: PlacedNode;
  isSelected: boolean;
  isDimmed: boolean;
  /** The graph is one stop for Tab. Arrow keys move within it. */
  isTabStop: boolean;
}

export const ActionNode = memo(
  ({ plan, action, box, isSelected, isDimmed, isTabStop }: NodeProps) => {
    const { name, status, executor, isRemedy } = action;
    const label = `${name}: ${status}`;
    return (
      <a
        class={`node${box.phase.isDense ? " small-node" : ""}${isDimmed ? " dimmed" : ""}`}
        style={boxStyle(box)}
        href={planAddress(plan, "", { action: name })}
        data-action={name}
        data-status={status}
        data-tone={LOOKS[status].tone}
        aria-label={label}
        aria-current={isSelected || undefined}
        title={label}
        tabIndex={isTabStop ? 0 : -1}
        draggable={false}
      >
        <Icon name={LOOKS[status].icon} />
        <span class="node-name clipped">{ownName(action)}</span>
        {!box.phase.isDense && (
          <>
            <span class="node-facts clipped">
              <b>{status}</b> · {isRemedy ? "remedy" : executor}
            </span>
            <span class="node-time">
              <Duration of={action} />
            </span>
          </>
        )}
      </a>
    );
  },
);

interface PhaseProps {
  phase: Plan["phases"][number];
  box: PlacedPhase;
  actions: Action[];
}

export function PhaseFrame({ phase, box, actions }: PhaseProps) {
  const counts: Counts = {};
  for (const { status } of actions) counts[status] = (counts[status] ?? 0) + 1;
  return (
    <div class="phase" style={boxStyle(box)}>
      <h2 class="clipped" title={phase.description || phase.name}>
        {phase.name}
      </h2>
      <Progress counts={counts} />
    </div>
  );
}
