import { useState } from "preact/hooks";
import { api, withQuery } from "../api/client";
import { useLoad } from "../api/load";
import type { ApprovalList, PlanList, PlanSummary, Status } from "../api/schemas";
import { useStream } from "../api/stream";
import { useTitle } from "../shell/address";
import { Pager, SearchBox, StatusChip, setFilter, toggled } from "../ui/filters";
import { Awaited, Empty } from "../ui/notice";
import { Approvals } from "./approvals";
import { PlanTable } from "./plan-table";
import "./plans.css";

const PAGE_SIZE = 50;
const MOST_APPROVALS = 3;
const STATUSES: Status[] = [
  "Running",
  "Waiting",
  "Failed",
  "Succeeded",
  "Interrupted",
  "Cancelled",
  "Superseded",
];

/** Events change the rows at once. Which rows belong on the page is left to the server. */
function useLivePlans(url: string, onNews: () => void) {
  const { data, error, askedAt, refresh } = useLoad<PlanList>(url);
  const [news, setNews] = useState(new Map<string, { plan: PlanSummary; at: number }>());
  const refusal = useStream(api`/events`, (events) => {
    const kept = new Map([...news].filter(([, { at }]) => at > askedAt));
    for (const event of events)
      if (event.name === "plan")
        kept.set(event.data.name, { plan: event.data, at: performance.now() });
    setNews(kept);
    refresh();
    onNews();
  });
  const newest = (listed: PlanSummary) => {
    const told = news.get(listed.name);
    return told && told.at > askedAt ? told.plan : listed;
  };
  return { data: data && { ...data, items: data.items.map(newest) }, error: error ?? refusal };
}

export function PlansPage({ query }: { query: URLSearchParams }) {
  useTitle("Plans");
  const search = query.get("search") ?? "";
  const status = query.get("status");
  const cursor = query.get("cursor");
  const chosen = status?.split(",") ?? [];
  const approvals = useLoad<ApprovalList>(withQuery(api`/approvals`, { limit: MOST_APPROVALS }));
  const plans = useLivePlans(
    withQuery(api`/plans`, { search: search.trim(), status, cursor, limit: PAGE_SIZE }),
    approvals.refresh,
  );
  return (
    <div class="page">
      <h1>Plans</h1>
      <search class="filters">
        <SearchBox
          label="Search plans"
          value={search}
          onChange={(text) => setFilter("search", text)}
        />
        {STATUSES.map((each) => (
          <StatusChip
            key={each}
            status={each}
            isOn={chosen.includes(each)}
            onToggle={() => setFilter("status", toggled(chosen, each).join())}
          />
        ))}
      </search>
      {approvals.data && query.size === 0 && <Approvals approvals={approvals.data} />}
      <Awaited source={plans}>
        {({ items, next }) => (
          <>
            {items.length ? <PlanTable plans={items} /> : <NoPlans isFiltered={query.size > 0} />}
            <Pager cursor={cursor} next={next} />
          </>
        )}
      </Awaited>
    </div>
  );
}

function NoPlans({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty icon="search" title="No plan matches">
      <a href="/">Show all plans</a>
    </Empty>
  ) : (
    <Empty icon="graph" title="No plans yet">
      <p>Those that you may see appear here as soon as they are applied.</p>
      <code>muster plan apply plan.yaml --server {location.origin}</code>
    </Empty>
  );
}
