/** Places the phases side by side, or on a narrow screen one below the other, and joins them. */
import type { Plan } from "../api/schemas";
import { actionsByPhase } from "../plan/actions";
import {
  type Box,
  bottom,
  centre,
  corneredPath,
  extent,
  flowingPath,
  moved,
  type Point,
  top,
} from "./geometry";
import { layOutPhase, type Room } from "./phase-layout";

const MARGIN = 24;
const PHASE = { header: 56, padding: 14, gap: 44, narrowest: 204 };
/** How far from a node a line runs that has to get round its neighbours. */
const CLEARANCE = 9;

export interface PlacedPhase extends Box {
  index: number;
  isDense: boolean;
  nodes: Box[];
}

export interface PlacedNode extends Box {
  phase: PlacedPhase;
}

export interface Edge {
  from?: string;
  to?: string;
  path: string;
}

export interface Layout {
  width: number;
  height: number;
  phases: Map<string, PlacedPhase>;
  nodes: Map<string, PlacedNode>;
  /** Without the single dependencies of dense phases. */
  edges: Edge[];
}

/** From a node to the middle of the gap on that side of its phase, crossing no other node. */
function wayOut(node: PlacedNode, side: 1 | -1, detour: "top" | "bottom"): Point[] {
  const { phase } = node;
  const gap = centre(phase).x + (side * (phase.width + PHASE.gap)) / 2;
  const isBlocked = phase.nodes.some(({ x, y }) => y === node.y && Math.sign(x - node.x) === side);
  const { x, y } = centre(node);
  if (!isBlocked) return [x + (side * node.width) / 2, gap].map((each) => ({ x: each, y }));
  const start = detour === "top" ? top(node) : bottom(node);
  const lane = start.y + (detour === "top" ? -2 : 1) * CLEARANCE;
  return [start, { x, y: lane }, { x: gap, y: lane }];
}

function acrossPhases(from: PlacedNode, to: PlacedNode, isStacked: boolean): string {
  const out = wayOut(from, 1, "bottom");
  const back = wayOut(to, isStacked ? 1 : -1, "top").reverse();
  const skipsPhases = !isStacked && to.phase.index !== from.phase.index + 1;
  const ends = [...out.slice(-1), ...back.slice(0, 1)];
  const over = skipsPhases ? ends.map(({ x }) => ({ x, y: MARGIN / 2 })) : [];
  return corneredPath([...out, ...over, ...back]);
}

function phaseArrow(from: Box, to: Box, isStacked: boolean): Edge {
  const y = from.y + PHASE.header / 2 - 6;
  const beside = [from.x + from.width, to.x].map((x) => ({ x, y }));
  return { path: corneredPath(isStacked ? [bottom(from), top(to)] : beside) };
}

function placePhases(plan: Plan, isStacked: boolean): Omit<Layout, "width" | "height"> {
  const room: Room = isStacked ? { columns: 2 } : { rows: Math.sqrt(2 * plan.actions.length) };
  const insides = [...actionsByPhase(plan)].map(([name, actions]) => {
    const inside = layOutPhase(actions, room);
    return { name, ...inside, ...extent(inside.boxes.values()) };
  });
  const widest = insides.reduce((most, { width }) => Math.max(most, width), 0);
  const placed = { phases: new Map(), nodes: new Map(), edges: [] as Edge[] };
  let previous: PlacedPhase | undefined;
  for (const [index, { name, boxes, routes, isDense, ...size }] of insides.entries()) {
    const phase: PlacedPhase = {
      x: previous && !isStacked ? previous.x + previous.width + PHASE.gap : MARGIN,
      y: previous && isStacked ? previous.y + previous.height + PHASE.gap : MARGIN,
      width: Math.max(isStacked ? widest : size.width, PHASE.narrowest) + 2 * PHASE.padding,
      height: size.height + PHASE.header + PHASE.padding,
      index,
      isDense,
      nodes: [],
    };
    const origin = moved(phase, { x: (phase.width - size.width) / 2, y: PHASE.header });
    for (const [action, box] of boxes) {
      phase.nodes.push(moved(box, origin));
      placed.nodes.set(action, { ...moved(box, origin), phase });
    }
    for (const { points, ...ends } of routes)
      placed.edges.push({
        ...ends,
        path: flowingPath(points.map((point) => moved(point, origin))),
      });
    if (previous) placed.edges.push(phaseArrow(previous, phase, isStacked));
    placed.phases.set(name, phase);
    previous = phase;
  }
  return placed;
}

export function layOut(plan: Plan, isStacked: boolean): Layout {
  const { phases, nodes, edges } = placePhases(plan, isStacked);
  for (const { name, dependsOn } of plan.actions)
    for (const needed of dependsOn) {
      const [from, to] = [nodes.get(needed), nodes.get(name)];
      if (from && to && from.phase !== to.phase && !from.phase.isDense && !to.phase.isDense)
        edges.push({ from: needed, to: name, path: acrossPhases(from, to, isStacked) });
    }
  const { width, height } = extent(phases.values());
  return { width: width + MARGIN, height: height + MARGIN, phases, nodes, edges };
}
