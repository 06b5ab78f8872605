import { memo } from "preact/compat";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asApiError } from "../api/client";
import type { Action, LogEntry } from "../api/schemas";
import { Button } from "../ui/button";
import { Failure } from "../ui/notice";
import { isUnderWay } from "../ui/status";
import { toast } from "../ui/toasts";
import { parseAnsi } from "./ansi";
import { downloadLog, useLogTail } from "./log-tail";
import "./logs.css";

const NEAR_THE_END = 24;

const Entry = memo(({ entry, heading }: { entry: LogEntry; heading?: string }) => (
  <>
    {heading && <p class="log-note divider">{heading}</p>}
    <div title={entry.time ?? undefined}>
      {parseAnsi(entry.text).map(({ text, colour, isBold }, index) => (
        <span key={index} data-colour={colour} class={isBold ? "bold" : undefined}>
          {text}
        </span>
      ))}
    </div>
  </>
));

export function Logs({ plan, action }: { plan: string; action: Action }) {
  const { data, error } = useLogTail(plan, action.name);
  const view = useRef<HTMLDivElement>(null);
  const [follows, setFollows] = useState(true);
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    if (!follows || !data || !view.current) return;
    view.current.scrollTop = view.current.scrollHeight;
    lastTop.current = view.current.scrollTop;
  }, [follows, data]);
  if (error) return <Failure error={error} />;

  const onScroll = (event: Event) => {
    const { scrollTop, scrollHeight, clientHeight } = event.currentTarget as HTMLElement;
    if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END) setFollows(true);
    else if (scrollTop < lastTop.current) setFollows(false);
  };
  const download = () =>
    downloadLog(plan, action.name).catch((thrown) => toast(asApiError(thrown).message));
  const isExpected = action.status === "Pending" || isUnderWay(action.status);
  // New content counts its attempts from 1 again.
  const headingOf = (entry?: LogEntry) =>
    entry &&
    `Attempt ${entry.attempt}${(entry.time ?? "") < (action.startedAt ?? "") ? ", earlier" : ""}`;
  return (
    <div class="logs">
      <div class="heading">
        <label class="follow">
          <input type="checkbox" checked={follows} onChange={() => setFollows(!follows)} />
          Follow
        </label>
        <Button kind="quiet" icon="download" onClick={download}>
          Download
        </Button>
      </div>
      <div
        class="log"
        role="log"
        aria-label="Log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        ref={view}
        onScroll={onScroll}
      >
        {data?.isCut && <p class="log-note divider">Earlier lines are in the download</p>}
        {data?.entries.map((entry, index, all) => (
          <Entry
            key={entry.id}
            entry={entry}
            heading={headingOf(entry) === headingOf(all[index - 1]) ? undefined : headingOf(entry)}
          />
        ))}
        {data?.entries.length === 0 && (
          <p class="log-note divider">{isExpected ? "No output yet" : "No output"}</p>
        )}
      </div>
    </div>
  );
}
