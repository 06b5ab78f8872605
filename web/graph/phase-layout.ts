/** Places the actions of one phase, from the top down. */
import { Graph, layout } from "@dagrejs/dagre";
import type { Action } from "../api/schemas";
import { type Box, bottom, extent, type Point, top } from "./geometry";

const NODE = { width: 204, height: 58 };
const SMALL_NODE = { width: 168, height: 32 };
export const ROW_GAP = 36;
const NODE_GAP = 14;
const SMALL_GAP = 8;
/** Beyond these, single lines can no longer be followed, and dagre takes seconds. */
const MOST = { actions: 40, dependencies: 100, abreast: 8 };

export interface Route {
  /** A route without these joins whole groups. */
  from?: string;
  to?: string;
  points: Point[];
}

export interface PhaseLayout {
  boxes: Map<string, Box>;
  routes: Route[];
  /** Its nodes are small, and stand in bands that follow each other. */
  isDense: boolean;
}

/** How many nodes a column should hold, or else how many columns there is room for. */
export type Room = { rows: number } | { columns: number };

type Needs = Map<string, string[]>;

/** Groups by the length of the longest chain of dependencies. */
function bandsOf(needs: Needs): string[][] {
  const dependents = new Map<string, string[]>([...needs.keys()].map((name) => [name, []]));
  const missing = new Map([...needs].map(([name, needed]) => [name, needed.length]));
  for (const [name, needed] of needs) for (const each of needed) dependents.get(each)?.push(name);
  const order = new Map([...needs.keys()].map((name, index) => [name, index]));
  const release = (name: string) => {
    const count = (missing.get(name) ?? 0) - 1;
    missing.set(name, count);
    return count === 0;
  };
  const bands: string[][] = [];
  for (let band = [...needs.keys()].filter((name) => !missing.get(name)); band.length; ) {
    bands.push(band.sort((left, right) => (order.get(left) ?? 0) - (order.get(right) ?? 0)));
    band = band.flatMap((name) => dependents.get(name)?.filter(release) ?? []);
  }
  return bands;
}

function grid(names: string[], columns: number, first: Box, gap: number): [string, Box][] {
  return names.map((name, index) => {
    const x = first.x + (index % columns) * (first.width + gap);
    const y = first.y + Math.floor(index / columns) * (first.height + gap);
    return [name, { ...first, x, y }];
  });
}

function denseLayout(bands: string[][], count: number, room: Room): PhaseLayout {
  const widest = bands.reduce((most, band) => Math.max(most, band.length), 1);
  const wanted = "rows" in room ? Math.ceil(count / room.rows) : room.columns;
  const columns = Math.ceil(widest / Math.max(1, Math.floor(widest / wanted)));
  const shown = "rows" in room ? columns : Math.min(columns, wanted);
  const step = SMALL_NODE.width + SMALL_GAP;
  const middle = (shown * step - SMALL_GAP) / 2;
  const result: PhaseLayout = { boxes: new Map(), routes: [], isDense: true };
  let y = 0;
  for (const band of bands) {
    if (y) result.routes.push({ points: [y - ROW_GAP, y].map((each) => ({ x: middle, y: each })) });
    const x = (Math.max(0, shown - band.length) * step) / 2;
    for (const [name, box] of grid(band, shown, { ...SMALL_NODE, x, y }, SMALL_GAP))
      result.boxes.set(name, box);
    y += Math.ceil(band.length / shown) * (SMALL_NODE.height + SMALL_GAP) - SMALL_GAP + ROW_GAP;
  }
  return result;
}

function dagreLayout(needs: Needs): PhaseLayout {
  const graph = new Graph().setGraph({ nodesep: NODE_GAP, ranksep: ROW_GAP });
  // Numbers stand for the names, which dagre would use as keys of plain objects.
  const names = [...needs.keys()];
  const key = (name: string) => String(names.indexOf(name));
  const pairs = [...needs].flatMap(([to, needed]) => needed.map((from) => ({ from, to })));
  // Among equals, dagre puts the last one first.
  pairs.reverse();
  for (const name of names.toReversed()) graph.setNode(key(name), { ...NODE });
  for (const { from, to } of pairs) graph.setEdge(key(from), key(to), {});
  if (names.length) layout(graph);

  const boxOf = (name: string): Box => {
    const { x, y } = graph.node(key(name));
    return { ...NODE, x: x - NODE.width / 2, y: y - NODE.height / 2 };
  };
  const routes = pairs.map(({ from, to }) => {
    const bends: Point[] = graph.edge(key(from), key(to)).points.slice(1, -1);
    // Every second bend is beside a row of nodes, which the line must pass straight.
    const passes = bends.flatMap(({ x, y }, index) =>
      index % 2 ? [-1, 1].map((side) => ({ x, y: y + (side * NODE.height) / 2 })) : [],
    );
    return { from, to, points: [bottom(boxOf(from)), ...passes, top(boxOf(to))] };
  });
  return { boxes: new Map(names.map((name) => [name, boxOf(name)])), routes, isDense: false };
}

export function layOutPhase(actions: Action[], room: Room): PhaseLayout {
  const names = new Set(actions.map(({ name }) => name));
  const needs: Needs = new Map(
    actions.map(({ name, dependsOn }) => [
      name,
      [...new Set(dependsOn)].filter((each) => names.has(each)),
    ]),
  );
  const needed = [...needs.values()].flat();
  const bands = bandsOf(needs);
  const isWide = bands.length > 1 && bands.some((band) => band.length > MOST.abreast);
  if (names.size > MOST.actions || needed.length > MOST.dependencies || isWide)
    return denseLayout(bands, names.size, room);

  // Those without a dependency in the phase go below the others, where they take less width.
  const loose = [...names].filter((name) => !needs.get(name)?.length && !needed.includes(name));
  for (const name of loose) needs.delete(name);
  const result = dagreLayout(needs);
  const { width, height } = extent(result.boxes.values());
  const wanted = "rows" in room ? Math.ceil(loose.length / Math.max(6, room.rows / 2)) : 1;
  const columns = Math.max(wanted, Math.floor((width + NODE_GAP) / (NODE.width + NODE_GAP)));
  const first = { ...NODE, x: 0, y: height && height + ROW_GAP };
  for (const [name, box] of grid(loose, columns, first, NODE_GAP)) result.boxes.set(name, box);
  return result;
}
