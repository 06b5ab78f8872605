import type { Plan } from "../api/schemas";
import { interval } from "../ui/time";

const MOST_TICKS = 6;
const [SECOND, MINUTE, HOUR, DAY] = [1_000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 6, 12].map((count) => count * HOUR),
];

/** Times and lengths are in milliseconds. */
export interface Axis {
  start: number;
  step: number;
  ticks: number[];
  /** That length as a CSS percentage of the axis. */
  share(length: number): string;
}

/** It covers the plan's present round. */
export function axisOf(plan: Plan, now: number): Axis {
  const { start, end: planEnd } = interval(plan, now) ?? { start: now, end: now };
  const end = plan.actions.reduce(
    (last, action) => Math.max(last, interval(action, now)?.end ?? 0),
    planEnd,
  );
  const least = (end - start) / MOST_TICKS;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const count = Math.max(1, Math.ceil((end - start) / step));
  return {
    start,
    step,
    ticks: Array.from({ length: count }, (_, index) => index * step),
    share: (length) => `${(100 * length) / (count * step)}%`,
  };
}
