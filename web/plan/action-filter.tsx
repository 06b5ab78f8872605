import type { Action, Counts, Status } from "../api/schemas";
import { SearchBox, StatusChip, toggled } from "../ui/filters";
import { tally } from "../ui/status";

export interface Filter {
  text: string;
  statuses: Status[];
}

export const NO_FILTER: Filter = { text: "", statuses: [] };

export function matcher({ text, statuses }: Filter): (action: Action) => boolean {
  const wanted = text.trim().toLowerCase();
  return ({ name, executor, status }) =>
    (!statuses.length || statuses.includes(status)) &&
    (!wanted || `${name} ${executor}`.toLowerCase().includes(wanted));
}

interface Props {
  counts: Counts;
  filter: Filter;
  onChange(filter: Filter): void;
}

/** It is also the legend. A chosen status stays when no action has it any more. */
export function ActionFilter({ counts, filter, onChange }: Props) {
  const statuses = new Set([...tally(counts).map(([status]) => status), ...filter.statuses]);
  return (
    <search class="filters action-filter">
      <SearchBox
        label="Find an action"
        value={filter.text}
        onChange={(text) => onChange({ ...filter, text })}
      />
      {[...statuses].map((status) => (
        <StatusChip
          key={status}
          status={status}
          isOn={filter.statuses.includes(status)}
          onToggle={() => onChange({ ...filter, statuses: toggled(filter.statuses, status) })}
        >
          <b>{counts[status] ?? 0}</b>
        </StatusChip>
      ))}
    </search>
  );
}
