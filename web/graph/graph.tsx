import { useEffect, useMemo, useState } from "preact/hooks";
import type { Action, Plan } from "../api/schemas";
import type { Filter } from "../plan/action-filter";
import { actionElement, actionsByPhase } from "../plan/actions";
import { isNarrow } from "../ui/narrow";
import { Shared, useShared } from "../ui/shared";
import { Edges, TracedEdges } from "./edges";
import { type Layout, layOut } from "./layout";
import { neighbour } from "./neighbour";
import { ActionNode, PhaseFrame } from "./nodes";
import { Viewport } from "./viewport";
import "./graph.css";

/** A larger plan opens as an overview, in which the names cannot be read. */
const MOST_LEGIBLE = 200;
const BATCH_SIZE = 40;

interface Props {
  plan: Plan;
  selected?: string;
  filter: Filter;
  matches(action: Action): boolean;
}

/** When a node changes, the browser lays out and paints only its batch again. */
function batches(actions: Action[]): Action[][] {
  return Array.from({ length: Math.ceil(actions.length / BATCH_SIZE) }, (_, index) =>
    actions.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE),
  );
}

function actionAt(event: Event): string | undefined {
  return (event.target as Element).closest<HTMLElement>("[data-action]")?.dataset.action;
}

function reveal(name: string | undefined): void {
  if (name) actionElement(name)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function Graph({ plan, selected, filter, matches }: Props) {
  const isStacked = useShared(isNarrow);
  // The digest stands for the plan's shape.
  const layout = useMemo(() => layOut(plan, isStacked), [plan.digest, isStacked]);
  const pointed = useMemo(() => new Shared<string | undefined>(undefined), []);
  const [focused, setFocused] = useState<string>();
  const tabStop = [focused, selected, plan.actions[0]?.name].find(
    (name) => name && layout.nodes.has(name),
  );
  const phases = actionsByPhase(plan);

  useEffect(() => reveal(selected), [selected]);
  // The view must not move as the plan runs.
  useEffect(() => {
    if (filter.text || filter.statuses.length) reveal(plan.actions.find(matches)?.name);
  }, [filter]);

  const step = (event: KeyboardEvent) => {
    const next = !event.altKey && neighbour(layout, actionAt(event) ?? "", event.key);
    if (!next) return;
    event.preventDefault();
    actionElement(next)?.focus();
  };
  const focus = (event: Event) => {
    setFocused(actionAt(event));
    pointed.set(actionAt(event));
  };
  const nodeOf = (action: Action) => {
    const box = layout.nodes.get(action.name);
    return (
      box && (
        <ActionNode
          key={action.name}
          plan={plan.name}
          action={action}
          box={box}
          isSelected={action.name === selected}
          isDimmed={!matches(action)}
          isTabStop={action.name === tabStop}
        />
      )
    );
  };

  return (
    <Viewport
      size={layout}
      opening={isStacked ? "width" : plan.actions.length > MOST_LEGIBLE ? "all" : "legible"}
    >
      <nav
        aria-label="Actions. Move with the arrow keys"
        onKeyDown={step}
        onFocusIn={focus}
        onFocusOut={() => pointed.set(undefined)}
        onPointerOver={(event) => pointed.set(actionAt(event))}
        onPointerLeave={() => pointed.set(undefined)}
      >
        {plan.phases.map((phase) => {
          const box = layout.phases.get(phase.name);
          const actions = phases.get(phase.name) ?? [];
          return box && <PhaseFrame key={phase.name} phase={phase} box={box} actions={actions} />;
        })}
        <Edges layout={layout} />
        {batches(plan.actions).map((batch, index) => (
          <div key={index} class="batch">
            {batch.map(nodeOf)}
          </div>
        ))}
        <Trace layout={layout} actions={plan.actions} pointed={pointed} selected={selected} />
      </nav>
    </Viewport>
  );
}

interface TraceProps {
  layout: Layout;
  actions: Action[];
  pointed: Shared<string | undefined>;
  selected?: string;
}

/** It listens by itself, so that moving the pointer renders no node. */
function Trace({ pointed, selected, ...graph }: TraceProps) {
  const name = useShared(pointed) ?? selected;
  return name ? <TracedEdges name={name} {...graph} /> : null;
}
