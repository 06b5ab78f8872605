import { useState } from "preact/hooks";
import { ActionPanel } from "../action/action-panel";
import type { Plan, Session } from "../api/schemas";
import { AuditLog } from "../audit/audit-page";
import { Graph } from "../graph/graph";
import { Resources } from "../resources/resources";
import { planAddress, useTitle } from "../shell/address";
import { Timeline } from "../timeline/timeline";
import { Awaited } from "../ui/notice";
import { type Tab, Tabs } from "../ui/tabs";
import { ActionFilter, matcher, NO_FILTER } from "./action-filter";
import { Attention } from "./attention";
import { CommandDialog } from "./commands";
import { useLivePlan } from "./live-plan";
import { PlanHeader } from "./plan-header";
import { PlanSource } from "./plan-source";
import "./plan.css";

const VIEWS: Tab[] = [
  { id: "", title: "Graph", icon: "graph" },
  { id: "timeline", title: "Timeline", icon: "timeline" },
  { id: "resources", title: "Resources", icon: "cube" },
  { id: "source", title: "Source", icon: "code" },
  { id: "audit", title: "Audit", icon: "list" },
];

interface Props {
  view: string;
  query: URLSearchParams;
  user: Session;
}

export function PlanPage({ name, ...props }: Props & { name: string }) {
  const live = useLivePlan(name);
  useTitle(name);
  return <Awaited source={live}>{(plan) => <PlanViews plan={plan} {...props} />}</Awaited>;
}

function PlanViews({ plan, view: wanted, query, user }: Props & { plan: Plan }) {
  const [filter, setFilter] = useState(NO_FILTER);
  const views = VIEWS.filter(({ id }) => id !== "audit" || user.permissions.audit);
  const view = VIEWS.some(({ id }) => id === wanted) ? wanted : "";
  const showsActions = view === "" || view === "timeline";
  const selected = showsActions
    ? plan.actions.find(({ name }) => name === query.get("action"))
    : undefined;
  const actions = { plan, selected: selected?.name, matches: matcher(filter) };
  return (
    <div class={selected ? "plan has-panel" : "plan"}>
      <div class="plan-main">
        <div class="plan-top">
          <PlanHeader plan={plan} />
          <Attention plan={plan} />
          <Tabs
            label="Views"
            tabs={views}
            current={view}
            addressOf={(id) => planAddress(plan.name, id)}
          />
        </div>
        {showsActions && <ActionFilter counts={plan.counts} filter={filter} onChange={setFilter} />}
        {view === "" && <Graph {...actions} filter={filter} />}
        {view === "timeline" && <Timeline {...actions} />}
        {!showsActions && (
          <div class="page" key={view}>
            {view === "resources" && <Resources plan={plan.name} />}
            {view === "source" && <PlanSource key={plan.digest} plan={plan.name} />}
            {view === "audit" && <AuditLog plan={plan.name} query={query} />}
          </div>
        )}
      </div>
      {selected && (
        <ActionPanel
          key={selected.name}
          plan={plan}
          action={selected}
          tab={query.get("tab") ?? ""}
        />
      )}
      <CommandDialog digest={plan.digest} />
    </div>
  );
}
