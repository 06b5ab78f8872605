import type { Status, Time } from "../api/schemas";
import { Shared, useShared } from "./shared";
import { isUnderWay } from "./status";

const UNITS = [
  { name: "d", seconds: 86_400 },
  { name: "h", seconds: 3_600 },
  { name: "m", seconds: 60 },
  { name: "s", seconds: 1 },
];
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const ticks = new Shared(0);
setInterval(() => document.hidden || ticks.set(ticks.value + 1), 1_000);

/** The time. The component is rendered again each second. */
export function useNow(): number {
  useShared(ticks);
  return Date.now();
}

/** "340ms", "4.2s", "3m 5s": no more than `unitCount` units. */
export function formatDuration(milliseconds: number, unitCount = 2): string {
  if (milliseconds < 1_000) return `${Math.max(0, Math.round(milliseconds))}ms`;
  if (milliseconds < 10_000) return `${Number((milliseconds / 1_000).toFixed(1))}s`;
  let rest = Math.round(milliseconds / 1_000);
  const first = UNITS.findIndex((unit) => unit.seconds <= rest);
  const parts = UNITS.slice(first, first + unitCount).flatMap(({ name, seconds }) => {
    const count = Math.floor(rest / seconds);
    rest %= seconds;
    return count ? `${count}${name}` : [];
  });
  return parts.join(" ");
}

export function Moment({ time }: { time: Time }) {
  return time ? (
    <time dateTime={time} title={time}>
      {MOMENT.format(new Date(time))}
    </time>
  ) : null;
}

export function Ago({ time }: { time: Time }) {
  const now = useNow();
  if (!time) return null;
  const age = now - Date.parse(time);
  return (
    <time dateTime={time} title={MOMENT.format(new Date(time))}>
      {age < 60_000 ? "just now" : `${formatDuration(age, 1)} ago`}
    </time>
  );
}

export interface Timed {
  status: Status;
  startedAt: Time;
  finishedAt: Time;
}

/** From when to when it ran, if it has. What was cut short may have no known end. */
export function interval({ status, startedAt, finishedAt }: Timed, now: number) {
  if (!startedAt || status === "Pending") return undefined;
  const start = Date.parse(startedAt);
  const end = Math.max(start, isUnderWay(status) ? now : Date.parse(finishedAt ?? startedAt));
  return { start, end, hasLength: isUnderWay(status) || finishedAt !== null };
}

export function length(timed: Timed, now: number): string {
  const span = interval(timed, now);
  return span?.hasLength ? formatDuration(span.end - span.start) : "";
}

function TickingDuration({ of }: { of: Timed }) {
  return length(of, useNow());
}

export function Duration({ of }: { of: Timed }) {
  return isUnderWay(of.status) ? <TickingDuration of={of} /> : length(of, 0);
}
