import { memo } from "preact/compat";
import { useState } from "preact/hooks";
import { api, withQuery } from "../api/client";
import { useLoad } from "../api/load";
import type { Resource, ResourceDetail } from "../api/schemas";
import { useLatest } from "../api/stream";
import { Code } from "../ui/code";
import { Dialog } from "../ui/dialog";
import { SearchBox } from "../ui/filters";
import { Awaited, Empty } from "../ui/notice";
import { type Offer, ResourceCard, titleOf } from "./resource-card";
import { RunDialog } from "./run-dialog";
import "./resources.css";

export const Resources = memo(({ plan }: { plan: string }) => (
  <Awaited source={useLatest(api`/plans/${plan}/resources/events`, "resources")}>
    {({ items }) =>
      items.length ? (
        <ResourceList resources={items} />
      ) : (
        <Empty icon="cube" title="No Kubernetes objects">
          <p>Those that the plan applies appear here, with their health and their actions.</p>
        </Empty>
      )
    }
  </Awaited>
));

function ResourceList({ resources }: { resources: Resource[] }) {
  const [search, setSearch] = useState("");
  const [opened, setOpened] = useState<{ resource: Resource; offer?: Offer }>();
  const close = () => setOpened(undefined);
  const shown = resources.filter(({ kind, name, namespace, health }) =>
    `${kind} ${name} ${namespace} ${health?.status ?? ""}`
      .toLowerCase()
      .includes(search.trim().toLowerCase()),
  );
  return (
    <>
      <search class="filters">
        <SearchBox label="Find an object" value={search} onChange={setSearch} />
      </search>
      {shown.length === 0 && <Empty icon="search" title="No object matches" />}
      <div class="resources">
        {shown.map((resource) => (
          <ResourceCard
            key={`${resource.planAction} ${resource.path}`}
            resource={resource}
            onOpen={(offer) => setOpened({ resource, offer })}
          />
        ))}
      </div>
      {opened?.offer && (
        <RunDialog resource={opened.resource} offer={opened.offer} onClose={close} />
      )}
      {opened && !opened.offer && <Manifest resource={opened.resource} onClose={close} />}
    </>
  );
}

function Manifest({ resource, onClose }: { resource: Resource; onClose(): void }) {
  const detail = useLoad<ResourceDetail>(
    withQuery(resource.path, { planAction: resource.planAction }),
  );
  return (
    <Dialog title={titleOf(resource)} onClose={onClose}>
      <div class="dialog-body">
        <Awaited source={detail}>
          {({ live, error }) =>
            live ? (
              <Code text={live} language="yaml" label="The live object" />
            ) : (
              <Empty icon="cube" title={error ?? "It is not in the cluster"} />
            )
          }
        </Awaited>
      </div>
    </Dialog>
  );
}
