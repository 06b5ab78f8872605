import type { Counts, Resource, Status } from "../api/schemas";
import { Icon, type IconName } from "./icon";
import "./status.css";

export type Tone = "good" | "busy" | "waiting" | "bad" | "odd" | "idle";
type Health = NonNullable<Resource["health"]>["status"];

export interface Look {
  tone: Tone;
  icon: IconName;
}

/** In the order in which a progress bar shows them. */
const STATUS_LOOKS: Record<Status, Look> = {
  Succeeded: { tone: "good", icon: "checked" },
  Skipped: { tone: "idle", icon: "skipped" },
  Superseded: { tone: "odd", icon: "replaced" },
  Failed: { tone: "bad", icon: "crossed" },
  Interrupted: { tone: "bad", icon: "bolt" },
  Cancelled: { tone: "idle", icon: "banned" },
  Running: { tone: "busy", icon: "spinner" },
  Waiting: { tone: "waiting", icon: "paused" },
  Pending: { tone: "idle", icon: "ring" },
};

export const LOOKS: Record<Status | Health, Look> = {
  ...STATUS_LOOKS,
  Healthy: { tone: "good", icon: "heart" },
  Progressing: { tone: "busy", icon: "spinner" },
  Suspended: { tone: "odd", icon: "paused" },
  Degraded: { tone: "bad", icon: "crossed" },
  Missing: { tone: "waiting", icon: "warning" },
  Unknown: { tone: "idle", icon: "question" },
};

export function isUnderWay(status: Status): boolean {
  return status === "Running" || status === "Waiting";
}

export function hasFailed(status: Status): boolean {
  return status === "Failed" || status === "Interrupted";
}

export function Badge({ look, children }: { look: Look; children: string }) {
  return (
    <span class="badge" data-tone={look.tone}>
      <Icon name={look.icon} />
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: Status | Health }) {
  return <Badge look={LOOKS[status]}>{status}</Badge>;
}

export function StatusIcon({ status }: { status: Status }) {
  return (
    <span class="status-icon" data-tone={LOOKS[status].tone} role="img" aria-label={status}>
      <Icon name={LOOKS[status].icon} />
    </span>
  );
}

/** The statuses that occur, each with its count. */
export function tally(counts: Counts): [Status, number][] {
  const statuses = Object.keys(STATUS_LOOKS) as Status[];
  return statuses.flatMap((status) => (counts[status] ? [[status, counts[status]]] : []));
}

export function Progress({ counts }: { counts: Counts }) {
  const parts = tally(counts);
  const total = parts.reduce((sum, [, count]) => sum + count, 0);
  const done = (counts.Succeeded ?? 0) + (counts.Superseded ?? 0);
  const words = parts.map(([status, count]) => `${count} ${status.toLowerCase()}`).join(", ");
  return (
    <span class="progress" role="img" aria-label={words} title={words}>
      <span class="progress-bar">
        {parts.map(
          ([status, count]) =>
            status !== "Pending" && (
              <span
                key={status}
                data-tone={LOOKS[status].tone}
                style={{ width: `${(100 * count) / total}%` }}
              />
            ),
        )}
      </span>
      {done}/{total}
    </span>
  );
}
