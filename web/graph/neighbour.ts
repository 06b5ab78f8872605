import { centre, type Point } from "./geometry";
import type { Layout } from "./layout";

const DIRECTIONS = new Map<string, Point>([
  ["ArrowLeft", { x: -1, y: 0 }],
  ["ArrowRight", { x: 1, y: 0 }],
  ["ArrowUp", { x: 0, y: -1 }],
  ["ArrowDown", { x: 0, y: 1 }],
]);
const SIDEWAYS_COST = 3;

/** The action to which that key leads, if any. */
export function neighbour(layout: Layout, name: string, key: string): string | undefined {
  if (key === "Home" || key === "End") return [...layout.nodes.keys()].at(key === "End" ? -1 : 0);
  const [direction, start] = [DIRECTIONS.get(key), layout.nodes.get(name)];
  if (!direction || !start) return undefined;
  let best: { name?: string; cost: number } = { cost: Number.POSITIVE_INFINITY };
  for (const [other, box] of layout.nodes) {
    const [x, y] = [centre(box).x - centre(start).x, centre(box).y - centre(start).y];
    const ahead = x * direction.x + y * direction.y;
    const cost = ahead + SIDEWAYS_COST * Math.abs(x * direction.y + y * direction.x);
    if (ahead > 0 && cost < best.cost) best = { name: other, cost };
  }
  return best.name;
}
