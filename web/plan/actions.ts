import type { Action, Plan } from "../api/schemas";
import { printable } from "../ui/printable";
import { hasFailed, isUnderWay } from "../ui/status";

/** Its name without the phase. */
export function ownName(action: Action): string {
  return action.name.slice(action.phase.length + 1);
}

/** What an approver is asked. */
export function question({ message, description }: { message: string; description?: string }) {
  const asked = message.replace(/^waits for approval:? ?/, "");
  return printable([asked, description].filter(Boolean).join("\n"));
}

export function actionsByPhase(plan: Plan): Map<string, Action[]> {
  const phases = new Map<string, Action[]>(plan.phases.map(({ name }) => [name, []]));
  for (const action of plan.actions) phases.get(action.phase)?.push(action);
  return phases;
}

export function isActive(plan: Plan): boolean {
  return plan.status === "Pending" || isUnderWay(plan.status);
}

export function isRetriable({ status }: Action | Plan): boolean {
  return hasFailed(status) || status === "Cancelled";
}

/** Its node in the graph, or its row in the timeline. */
export function actionElement(name: string): HTMLElement | null {
  return document.querySelector(`[data-action="${CSS.escape(name)}"]`);
}
