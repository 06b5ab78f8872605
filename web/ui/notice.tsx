import type { ComponentChildren } from "preact";
import { Button } from "./button";
import { Icon, type IconName } from "./icon";
import type { Tone } from "./status";
import "./notice.css";

export function Loading() {
  return (
    <p class="empty loading" role="status">
      <Icon name="spinner" />
      Loading…
    </p>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

const FAILURES: Record<number, Omit<EmptyProps, "children">> = {
  403: { icon: "lock", title: "You are not permitted to see this" },
  404: { icon: "question", title: "Not found" },
};

export function Failure({ error }: { error: Error & { status?: number } }) {
  const known = FAILURES[error.status ?? 0];
  return (
    <Empty icon="warning" title="This could not be shown" {...known}>
      <p role="alert">{error.message}</p>
      <Button icon="retry" onClick={() => location.reload()}>
        Try again
      </Button>
    </Empty>
  );
}

interface AwaitedProps<T> {
  source: { data?: T; error?: Error };
  children(data: T): ComponentChildren;
}

/** Stands in for data that has not come, or never will. */
export function Awaited<T>({ source, children }: AwaitedProps<T>) {
  if (source.error) return <Failure error={source.error} />;
  return source.data ? children(source.data) : <Loading />;
}

interface CalloutProps {
  tone: Tone;
  icon?: IconName;
  isAlert?: boolean;
  buttons?: ComponentChildren;
  children: ComponentChildren;
}

export function Callout({ tone, icon, isAlert, buttons, children }: CalloutProps) {
  const isTrouble = tone === "bad" || tone === "waiting";
  return (
    <div class="callout" data-tone={tone} role={isAlert ? "alert" : undefined}>
      <Icon name={icon ?? (isTrouble ? "warning" : "info")} />
      <div class="callout-text">{children}</div>
      {buttons && <div class="buttons">{buttons}</div>}
    </div>
  );
}
