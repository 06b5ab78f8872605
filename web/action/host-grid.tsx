import { memo } from "preact/compat";
import type { Grid } from "../api/schemas";
import { Section } from "../ui/facts";
import { Callout, Empty } from "../ui/notice";
import { printable } from "../ui/printable";
import { useVisibleRows } from "../ui/rows";
import type { Tone } from "../ui/status";
import "./host-grid.css";

const ROW_HEIGHT = 28;
const RESULTS = new Map<string, { name: string; sign: string; tone: Tone }>([
  ["o", { name: "ok", sign: "✓", tone: "good" }],
  ["c", { name: "changed", sign: "±", tone: "waiting" }],
  ["f", { name: "failed", sign: "✕", tone: "bad" }],
  ["u", { name: "unreachable", sign: "?", tone: "bad" }],
  ["i", { name: "ignored", sign: "!", tone: "odd" }],
  ["s", { name: "skipped", sign: "–", tone: "idle" }],
]);

type Results = NonNullable<Grid>;

export function HostGrid({ grid }: { grid: Grid }) {
  if (!grid) return <Empty icon="list" title="No task has run yet" />;
  const { hosts, hostCount, tasks, taskCount, failures } = grid;
  return (
    <>
      <Legend tasks={tasks} />
      <Cells grid={grid} />
      {(hostCount > hosts.length || taskCount > tasks.length) && (
        <p class="muted small">
          Showing {hosts.length} of {hostCount} hosts and {tasks.length} of {taskCount} tasks.
        </p>
      )}
      {failures.length > 0 && (
        <Section title="Failures">
          {failures.map(({ host, task, message }, index) => (
            <Callout key={index} tone="bad" icon="crossed">
              <strong>{printable(`${host}: ${tasks[task]?.name ?? ""}`)}</strong>
              <p class="prose">{printable(message)}</p>
            </Callout>
          ))}
        </Section>
      )}
    </>
  );
}

function Legend({ tasks }: Pick<Results, "tasks">) {
  const total = (name: string) => tasks.reduce((sum, { counts }) => sum + (counts[name] ?? 0), 0);
  const occurring = [...RESULTS.values()].filter(({ name }) => total(name));
  return (
    <ul class="legend">
      {occurring.map(({ name, sign, tone }) => (
        <li key={name}>
          <span class="cell" data-tone={tone} aria-hidden="true">
            {sign}
          </span>
          {name} <b>{total(name)}</b>
        </li>
      ))}
    </ul>
  );
}

const TaskRow = memo(({ name, play, cells }: Omit<Results["tasks"][number], "counts">) => (
  <tr>
    <th scope="row" title={`${play}: ${name}`}>
      <span class="clipped">{printable(name)}</span>
    </th>
    {[...cells].map((letter, index) => {
      const result = RESULTS.get(letter);
      return (
        <td
          key={index}
          class="cell"
          data-tone={result?.tone}
          title={result?.name}
          aria-label={result?.name ?? "no result"}
        >
          {result?.sign}
        </td>
      );
    })}
  </tr>
));

function Cells({ grid }: { grid: Results }) {
  const { scroller, first, visible, before, after } = useVisibleRows(grid.tasks, ROW_HEIGHT);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="host-grid card" ref={scroller} tabIndex={0} style={{ "--row": `${ROW_HEIGHT}px` }}>
      <table aria-label="Tasks by hosts">
        <thead>
          <tr>
            <th scope="col">Task</th>
            {grid.hosts.map((host) => (
              <th key={host} scope="col" title={host}>
                <span class="clipped">{printable(host)}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {before > 0 && <tr key="before" style={{ height: `${before}px` }} />}
          {visible.map(({ name, play, cells }, index) => (
            <TaskRow key={first + index} name={name} play={play} cells={cells} />
          ))}
          {after > 0 && <tr key="after" style={{ height: `${after}px` }} />}
        </tbody>
      </table>
    </div>
  );
}
