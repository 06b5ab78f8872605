import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button, type ButtonKind, IconButton } from "./button";
import { Callout } from "./notice";
import { type Fields, useSubmission } from "./submission";
import "./dialog.css";

interface Props {
  title: string;
  children: ComponentChildren;
  onClose(): void;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, children, onClose }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, textarea")?.focus({ preventScroll: true });
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} aria-labelledby={titleId} onClose={onClose}>
      <header>
        <h2 id={titleId}>{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface FormProps extends Props {
  verb: string;
  kind?: ButtonKind;
  refusal?: string;
  /** The dialog stays, with the error, if this fails. */
  send(fields: Fields): Promise<void>;
}

/** Asks before something is changed. */
export function FormDialog({ verb, kind = "primary", refusal, send, ...dialog }: FormProps) {
  const { onSubmit, isBusy, error } = useSubmission(send);
  return (
    <Dialog {...dialog}>
      <form onSubmit={onSubmit}>
        <div class="dialog-body stack">{dialog.children}</div>
        {error && (
          <Callout tone="bad" isAlert>
            {error.message}
          </Callout>
        )}
        <footer>
          <Button onClick={dialog.onClose}>Go back</Button>
          <Button type="submit" kind={kind} isBusy={isBusy} refusal={refusal}>
            {verb}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
