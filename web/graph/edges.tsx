import { memo } from "preact/compat";
import type { Action } from "../api/schemas";
import { bottom, flowingPath, top } from "./geometry";
import type { Layout } from "./layout";

const MOST_TRACED = 200;

function Arrowhead({ id }: { id: string }) {
  return (
    <marker
      id={id}
      refX={7}
      refY={4}
      markerWidth={8}
      markerHeight={8}
      markerUnits="userSpaceOnUse"
      orient="auto"
    >
      <path d="M0 0L8 4L0 8z" />
    </marker>
  );
}

export const Edges = memo(({ layout }: { layout: Layout }) => (
  <svg class="edges" aria-hidden="true">
    <Arrowhead id="arrow" />
    {layout.edges.map(({ from, path }, index) => (
      <path key={index} d={path} class={from ? undefined : "order"} marker-end="url(#arrow)" />
    ))}
  </svg>
));

interface Props {
  layout: Layout;
  actions: Action[];
  name: string;
}

/** One action's dependencies and remedy, also where the graph is too dense to show all. */
export function TracedEdges({ layout, actions, name }: Props) {
  const drawn = layout.edges.filter(({ from, to }) => from === name || to === name);
  const pathOf = (from: string, to: string) => {
    const known = drawn.find((edge) => edge.from === from && edge.to === to);
    const [start, end] = [layout.nodes.get(from), layout.nodes.get(to)];
    return known?.path ?? (start && end && flowingPath([bottom(start), top(end)]));
  };
  const links = actions.flatMap((action) => {
    const isTraced = action.name === name;
    const needed = action.dependsOn.filter((each) => isTraced || each === name);
    const found = needed.map((from) => ({ from, to: action.name, isRemedy: false }));
    if (isTraced && action.remedy) found.push({ from: name, to: action.remedy, isRemedy: true });
    return found;
  });
  return (
    <svg class="edges traced" aria-hidden="true">
      <Arrowhead id="traced-arrow" />
      {links.slice(0, MOST_TRACED).map(({ from, to, isRemedy }, index) => (
        <path
          key={index}
          d={pathOf(from, to)}
          class={isRemedy ? "remedy" : undefined}
          marker-end="url(#traced-arrow)"
        />
      ))}
    </svg>
  );
}
