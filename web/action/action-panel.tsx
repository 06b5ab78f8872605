import { useLayoutEffect, useRef } from "preact/hooks";
import { ApiError, api } from "../api/client";
import type { Action, Plan } from "../api/schemas";
import { useLatest } from "../api/stream";
import { actionElement, isActive, isRetriable, ownName } from "../plan/actions";
import { CommandButton } from "../plan/commands";
import { amended, navigate } from "../shell/address";
import { IconButton } from "../ui/button";
import { Awaited, Failure } from "../ui/notice";
import { StatusBadge } from "../ui/status";
import { Tabs } from "../ui/tabs";
import { Attempts } from "./attempts";
import { HostGrid } from "./host-grid";
import { Logs } from "./logs";
import { Overview } from "./overview";
import "./action.css";

const TABS = [
  { id: "", title: "State" },
  { id: "logs", title: "Logs" },
  { id: "hosts", title: "Hosts" },
  { id: "attempts", title: "Attempts" },
];
const NO_LOGS = new ApiError("The policy does not let you read this plan's logs.", 403);

interface Props {
  plan: Plan;
  action: Action;
  tab: string;
}

function closePanel(action: string): void {
  navigate(amended({ action: null, tab: null }));
  requestAnimationFrame(() => actionElement(action)?.focus());
}

export function ActionPanel({ plan, action, tab: wanted }: Props) {
  const tab = TABS.some(({ id }) => id === wanted) ? wanted : "";
  // Beside the plan's stream, the page holds either this one or that of the logs.
  const events = api`/plans/${plan.name}/actions/${action.name}/events`;
  const detail = useLatest(tab === "logs" ? null : events, "action");
  const hasHosts = action.executor === "playbook" || detail.data?.grid;
  const panel = useRef<HTMLElement>(null);
  const close = () => closePanel(action.name);
  useLayoutEffect(() => {
    panel.current?.focus();
    const closeOnEscape = ({ key, target }: KeyboardEvent) => {
      const hasOwnUse = (target as Element).closest("dialog, input[type=search]");
      if (key === "Escape" && !hasOwnUse) closePanel(action.name);
    };
    addEventListener("keydown", closeOnEscape);
    return () => removeEventListener("keydown", closeOnEscape);
  }, [action.name]);

  return (
    <aside class="panel" ref={panel} tabIndex={-1} aria-label={action.name}>
      <header>
        <p class="muted small clipped">
          {action.phase} · {action.executor}
        </p>
        <IconButton icon="close" label="Close the panel" onClick={close} />
        <div class="plan-title">
          <h2>{ownName(action)}</h2>
          <StatusBadge status={action.status} />
          <PanelButtons plan={plan} action={action} />
        </div>
      </header>
      <Tabs
        label="Details"
        tabs={TABS.filter(({ id }) => id !== "hosts" || hasHosts)}
        current={tab}
        addressOf={(id) => amended({ tab: id })}
      />
      {/* The key keeps out the lines of a plan that was deleted while the tab was hidden. */}
      {tab === "logs" &&
        (plan.may.logs ? (
          <Logs key={plan.startedAt} plan={plan.name} action={action} />
        ) : (
          <Failure error={NO_LOGS} />
        ))}
      {tab !== "logs" && (
        <Awaited source={detail}>
          {(found) => (
            <div class="panel-body stack" key={tab}>
              {tab === "" && <Overview plan={plan} action={action} detail={found} />}
              {tab === "hosts" && <HostGrid grid={found.grid} />}
              {tab === "attempts" && <Attempts history={found.history} />}
            </div>
          )}
        </Awaited>
      )}
    </aside>
  );
}

function PanelButtons(target: Omit<Props, "tab">) {
  const { plan, action } = target;
  return (
    <div class="buttons">
      {action.subject && <CommandButton name="reject" {...target} />}
      {action.subject && <CommandButton name="approve" {...target} />}
      {isRetriable(action) && !isActive(plan) && <CommandButton name="retry" {...target} />}
    </div>
  );
}
