import { printable } from "./printable";
import "./code.css";

const MOST_LINES = 3_000;

function YamlLine({ line }: { line: string }) {
  if (/^\s*#/.test(line)) return <div class="comment">{line}</div>;
  const [, indent, key, rest] = /^([ -]*)([\w./"-]+)(:(?: .*)?)$/.exec(line) ?? [];
  return (
    <div>
      {indent}
      {key && <span class="key">{key}</span>}
      {rest ?? line}
    </div>
  );
}

function DiffLine({ line }: { line: string }) {
  if (/^(--- |\+\+\+ |@@)/.test(line)) return <div class="comment">{line}</div>;
  return <div data-tone={{ "+": "good", "-": "bad" }[line.charAt(0)]}>{line}</div>;
}

interface Props {
  text: string;
  language: "yaml" | "diff";
  label: string;
}

/** Lines beyond the first few thousand are plain. */
export function Code({ text, language, label }: Props) {
  const lines = printable(text.replaceAll("\r\n", "\n")).trimEnd().split("\n");
  const Line = language === "yaml" ? YamlLine : DiffLine;
  return (
    <figure class="code" aria-label={label}>
      {lines.slice(0, MOST_LINES).map((line, number) => (
        <Line key={number} line={line} />
      ))}
      {lines.length > MOST_LINES && <p>{lines.slice(MOST_LINES).join("\n")}</p>}
    </figure>
  );
}
