import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { ApiError, api, post, remove } from "../api/client";
import type { Action, Plan } from "../api/schemas";
import { navigate } from "../shell/address";
import { Button, type ButtonKind, unlessPermitted } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import type { IconName } from "../ui/icon";
import { Shared, useShared } from "../ui/shared";
import type { Fields } from "../ui/submission";
import { toast } from "../ui/toasts";
import { Decision } from "./decision";

/** As it was when the button was pressed: a decision is about what was shown. */
export interface Target {
  plan: Plan;
  action?: Action;
}

interface Command {
  verb: string;
  done: string;
  icon: IconName;
  kind: ButtonKind;
  permission: string;
  explain(target: Target): ComponentChildren;
  send(target: Target, fields: Fields): Promise<unknown>;
}

function decide(verdict: string): Pick<Command, "permission" | "explain" | "send"> {
  return {
    permission: "approve",
    explain: (target) => <Decision {...target} />,
    send: ({ plan, action }, { comment }) =>
      post(api`/plans/${plan.name}/${verdict}`, {
        action: action?.name,
        subject: action?.subject,
        comment,
      }),
  };
}

const COMMANDS = {
  approve: {
    verb: "Approve",
    done: "Approved",
    icon: "check",
    kind: "primary",
    ...decide("approve"),
  },
  reject: { verb: "Reject", done: "Rejected", icon: "close", kind: "danger", ...decide("reject") },
  retry: {
    verb: "Retry",
    done: "Retrying",
    icon: "retry",
    kind: "primary",
    permission: "retry",
    explain: ({ action }) => (
      <p>
        {action
          ? "It runs again, and then what waits for it."
          : "Its failed, cancelled and interrupted actions run again."}{" "}
        An interrupted action may already have had its effect.
      </p>
    ),
    send: ({ plan, action }) => post(api`/plans/${plan.name}/retry`, { action: action?.name }),
  },
  cancel: {
    verb: "Cancel plan",
    done: "Cancelled",
    icon: "banned",
    kind: "danger",
    permission: "cancel",
    explain: () => <p>Running actions are ended, and no other starts. What it deployed stays.</p>,
    send: ({ plan }) => post(api`/plans/${plan.name}/cancel`),
  },
  delete: {
    verb: "Delete",
    done: "Deleted",
    icon: "trash",
    kind: "danger",
    permission: "delete",
    explain: () => (
      <p>Its state and logs are forgotten, and it is no longer healed. What it deployed stays.</p>
    ),
    send: ({ plan }) => remove(api`/plans/${plan.name}`).then(() => navigate("/")),
  },
} satisfies Record<string, Command>;

type Asked = Target & { name: keyof typeof COMMANDS };

const asked = new Shared<Asked | null>(null);
const dismiss = () => asked.set(null);

export function CommandButton(props: Asked) {
  const { verb, icon, kind, permission } = COMMANDS[props.name];
  return (
    <Button
      icon={icon}
      kind={kind === "primary" ? kind : undefined}
      refusal={unlessPermitted(props.plan.may[permission], `${props.name} this plan`)}
      onClick={() => asked.set(props)}
    >
      {verb}
    </Button>
  );
}

/** Confirms what a CommandButton asks for. It outlasts the button, which the plan may take away. */
export function CommandDialog({ digest }: { digest: string }) {
  const target = useShared(asked);
  useEffect(() => dismiss, []);
  if (!target) return null;
  const command: Command = COMMANDS[target.name];
  const subject = (target.action ?? target.plan).name;
  const send = async (fields: Fields) => {
    // The server checks a decision's subject.
    if (!target.action?.subject && target.plan.digest !== digest)
      throw new ApiError(`${target.plan.name} has newer content: look at it again`, 409);
    await command.send(target, fields);
    toast(`${command.done} ${subject}`);
    dismiss();
  };
  const { verb, kind } = command;
  return (
    <FormDialog title={`${verb} ${subject}?`} verb={verb} kind={kind} send={send} onClose={dismiss}>
      {command.explain(target)}
    </FormDialog>
  );
}
