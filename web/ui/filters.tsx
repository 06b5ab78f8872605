import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Status } from "../api/schemas";
import { amended, navigate } from "../shell/address";
import { Icon, type IconName } from "./icon";
import { LOOKS } from "./status";
import "./filters.css";

interface SearchProps {
  label: string;
  value: string;
  icon?: IconName;
  onChange(value: string): void;
}

export function SearchBox({ label, value, icon = "search", onChange }: SearchProps) {
  return (
    <label class="search">
      <Icon name={icon} />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

interface ChipProps {
  status: Status;
  isOn: boolean;
  children?: ComponentChildren;
  onToggle(): void;
}

export function StatusChip({ status, isOn, children, onToggle }: ChipProps) {
  const { tone, icon } = LOOKS[status];
  return (
    <button type="button" class="chip" data-tone={tone} aria-pressed={isOn} onClick={onToggle}>
      <Icon name={icon} />
      {status} {children}
    </button>
  );
}

export function toggled<T>(chosen: T[], item: T): T[] {
  return chosen.includes(item) ? chosen.filter((other) => other !== item) : [...chosen, item];
}

/** A list's filter is in the address. Changing it goes back to the first page. */
export function setFilter(name: string, value: string): void {
  navigate(amended({ [name]: value, cursor: null }), { replaces: true });
}

export function Pager({ cursor, next }: { cursor: string | null; next: string | null }) {
  const shown = useRef(cursor);
  useLayoutEffect(() => {
    if (shown.current !== cursor)
      document.querySelector(".page > *")?.scrollIntoView({ block: "end" });
    shown.current = cursor;
  }, [cursor]);
  return cursor || next ? (
    <nav class="pager" aria-label="Pages">
      {cursor && (
        <a class="button" href={amended({ cursor: null })}>
          <Icon name="back" />
          Newest
        </a>
      )}
      {next && (
        <a class="button" href={amended({ cursor: next })}>
          Older
          <Icon name="forward" />
        </a>
      )}
    </nav>
  ) : null;
}
