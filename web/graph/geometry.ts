export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

const CORNER = 10;

export const centre = (box: Box): Point => ({
  x: box.x + box.width / 2,
  y: box.y + box.height / 2,
});
export const top = (box: Box): Point => ({ x: centre(box).x, y: box.y });
export const bottom = (box: Box): Point => ({ x: centre(box).x, y: box.y + box.height });

export function moved<T extends Point>(point: T, by: Point): T {
  return { ...point, x: point.x + by.x, y: point.y + by.y };
}

/** The size that holds the boxes, from the origin on. */
export function extent(boxes: Iterable<Box>): { width: number; height: number } {
  const size = { width: 0, height: 0 };
  for (const { x, y, width, height } of boxes) {
    size.width = Math.max(size.width, x + width);
    size.height = Math.max(size.height, y + height);
  }
  return size;
}

export function boxStyle({ x, y, width, height }: Box) {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

/** A curve that goes downwards through each point. */
export function flowingPath(points: Point[]): string {
  const pieces = points.map(({ x, y }, index) => {
    const from = points[index - 1];
    if (!from) return `M${x} ${y}`;
    const bend = Math.abs(y - from.y) * 0.6;
    return `C${from.x} ${from.y + bend} ${x} ${y - bend} ${x} ${y}`;
  });
  return pieces.join("");
}

function towards(from: Point, to: Point): string {
  const distance = Math.hypot(to.x - from.x, to.y - from.y);
  const share = distance && Math.min(CORNER / distance, 0.5);
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

/** Straight lines with rounded corners. */
export function corneredPath(points: Point[]): string {
  const pieces = points.map((point, index) => {
    const [from, to] = [points[index - 1], points[index + 1]];
    if (!from || !to) return `${from ? "L" : "M"}${point.x} ${point.y}`;
    return `L${towards(point, from)}Q${point.x} ${point.y} ${towards(point, to)}`;
  });
  return pieces.join("");
}
