import { Shared, useShared } from "./shared";
import "./toasts.css";

const SHOWN_MS = 5_000;

const message = new Shared("");
let timer = 0;

/** Tells something in passing, also to a screen reader. */
export function toast(text: string): void {
  clearTimeout(timer);
  message.set(text);
  timer = setTimeout(() => message.set(""), SHOWN_MS);
}

export function Toasts() {
  const text = useShared(message);
  return (
    <div class="toasts" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
