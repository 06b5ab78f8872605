import type { ComponentChildren } from "preact";
import { printable } from "./printable";
import "./facts.css";

export type Fact = [name: string, value: ComponentChildren];

/** Names with their values. Those without a value are left out. */
export function Facts({ facts, isInline }: { facts: Fact[]; isInline?: boolean }) {
  return (
    <dl class={isInline ? "inline-facts" : "facts"}>
      {facts.map(
        ([name, value]) =>
          Boolean(value) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A map of variables or outputs. */
export function Values({ values }: { values: Record<string, unknown> }) {
  const facts = Object.entries(values).map(([name, value]): Fact => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return [name, <code key={name}>{printable(text)}</code>];
  });
  return <Facts facts={facts} />;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h3>{title}</h3>
      {children}
    </section>
  );
}
