import { useState } from "preact/hooks";
import { api, withQuery } from "../api/client";
import { useLoad } from "../api/load";
import type { AuditList, AuditVerdict } from "../api/schemas";
import { useStream } from "../api/stream";
import { useTitle } from "../shell/address";
import { Button } from "../ui/button";
import { Pager, SearchBox, setFilter } from "../ui/filters";
import { Awaited, Callout, Empty } from "../ui/notice";
import { AuditTable } from "./audit-table";
import "./audit.css";

const PAGE_SIZE = 100;
const FILTERS = [
  { name: "search", label: "Search the log", icon: "search" },
  { name: "plan", label: "Plan", icon: "graph" },
  { name: "actor", label: "Actor", icon: "person" },
  { name: "event", label: "Event", icon: "bolt" },
] as const;

export function AuditPage({ query }: { query: URLSearchParams }) {
  useTitle("Audit log");
  const [checks, setChecks] = useState(0);
  return (
    <div class="page">
      <div class="heading">
        <h1>Audit log</h1>
        <Button icon="lock" onClick={() => setChecks(checks + 1)}>
          Verify the chain
        </Button>
      </div>
      {checks > 0 && <Verdict key={checks} />}
      <AuditLog query={query} />
    </div>
  );
}

function Verdict() {
  return (
    <Awaited source={useLoad<AuditVerdict>(api`/audit/verify`)}>
      {({ ok, entries, hash, error }) => (
        <Callout tone={ok ? "good" : "bad"} icon={ok ? "checked" : "warning"} isAlert>
          {ok ? `All ${entries} entries are intact. The last has the hash ${hash}.` : error}
        </Callout>
      )}
    </Awaited>
  );
}

/** With `plan`, only that plan's entries. */
export function AuditLog({ query, plan }: { query: URLSearchParams; plan?: string }) {
  const filters = FILTERS.filter(({ name }) => !(plan && name === "plan"));
  const values = Object.fromEntries(filters.map(({ name }) => [name, query.get(name)?.trim()]));
  const cursor = query.get("cursor");
  const entries = useLoad<AuditList>(
    withQuery(api`/audit`, { plan, ...values, cursor, limit: PAGE_SIZE }),
  );
  const isLive = entries.data && !cursor;
  useStream(isLive ? withQuery(api`/audit/events`, { plan, ...values }) : null, entries.refresh);
  return (
    <>
      <search class="filters audit-filters">
        {filters.map(({ name, label, icon }) => (
          <SearchBox
            key={name}
            label={label}
            icon={icon}
            value={query.get(name) ?? ""}
            onChange={(text) => setFilter(name, text)}
          />
        ))}
      </search>
      <Awaited source={entries}>
        {({ items, next }) => (
          <>
            {items.length ? (
              <AuditTable entries={items} />
            ) : (
              <Empty icon="search" title="No entry matches">
                <p>A plan, an actor and an event must be given whole.</p>
              </Empty>
            )}
            <Pager cursor={cursor} next={next} />
          </>
        )}
      </Awaited>
    </>
  );
}
