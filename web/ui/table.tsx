import type { ComponentChildren } from "preact";
import "./table.css";

interface Props {
  label: string;
  /** Its class, by which the columns get their widths. */
  kind: string;
  columns: string[];
  children: ComponentChildren;
}

export function Table({ label, kind, columns, children }: Props) {
  return (
    <table class={`table card ${kind}`} aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
