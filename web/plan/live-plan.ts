import { useState } from "preact/hooks";
import { ApiError, api } from "../api/client";
import type { Plan, PlanChange } from "../api/schemas";
import { type StreamEvent, useStream } from "../api/stream";

interface LivePlan {
  data?: Plan;
  error?: ApiError;
}

/** Actions that did not change keep their identity, so that they are not rendered again. */
function changed(plan: Plan, { actions, transitions, logs, ...summary }: PlanChange): Plan {
  const news = new Map(actions.map((action) => [action.name, action]));
  const merged = plan.actions.map((action) => news.get(action.name) ?? action);
  return { ...plan, ...summary, actions: merged };
}

function advanced(live: LivePlan, event: StreamEvent): LivePlan {
  if (event.name === "snapshot") return { data: event.data };
  if (event.name === "change" && live.data) return { data: changed(live.data, event.data) };
  if (event.name === "deleted") return { error: new ApiError("The plan has been deleted.", 404) };
  return live;
}

export function useLivePlan(name: string): LivePlan {
  const [live, setLive] = useState<LivePlan>({});
  const refusal = useStream(api`/plans/${name}/events`, (events) =>
    setLive((old) => events.reduce(advanced, old)),
  );
  return { data: live.data, error: live.error ?? refusal };
}
