import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./icon";
import { toast } from "./toasts";
import "./button.css";

export type ButtonKind = "primary" | "danger" | "quiet";

interface Props {
  children?: ComponentChildren;
  type?: "submit";
  kind?: ButtonKind;
  icon?: IconName;
  label?: string;
  isBusy?: boolean;
  /** Why it cannot be pressed. It still takes the focus, and tells this when it is. */
  refusal?: string;
  onClick?(): void;
}

export function Button({ children, type, kind, icon, label, isBusy, refusal, onClick }: Props) {
  const shownIcon = isBusy ? "spinner" : icon;
  const press = (event: MouseEvent) => {
    if (!refusal) return onClick?.();
    event.preventDefault();
    toast(refusal);
  };
  return (
    <button
      type={type ?? "button"}
      class={children ? "button" : "button icon-button"}
      data-kind={kind}
      aria-label={label}
      aria-disabled={Boolean(refusal)}
      title={refusal ?? label}
      onClick={press}
    >
      {shownIcon && <Icon name={shownIcon} />}
      {children}
    </button>
  );
}

export function IconButton(props: Props & { icon: IconName; label: string }) {
  return <Button kind="quiet" {...props} />;
}

/** A button's `refusal` by the policy. */
export function unlessPermitted(isPermitted: boolean | undefined, deed: string) {
  return isPermitted ? undefined : `You are not permitted to ${deed}.`;
}
