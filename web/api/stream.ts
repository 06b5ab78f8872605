import { createParser } from "eventsource-parser";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Shared, useShared } from "../ui/shared";
import { type ApiError, asApiError, request, told } from "./client";
import type * as Schemas from "./schemas";

interface EventData {
  /** The page's own: the stream has been opened, perhaps after a gap. */
  open: null;
  plan: Schemas.PlanSummary;
  deleted: Schemas.PlanName;
  snapshot: Schemas.Plan;
  change: Schemas.PlanChange;
  action: Schemas.ActionDetail;
  log: Schemas.LogEntry;
  resources: Schemas.ResourceList;
  entry: Schemas.AuditEntry;
}

export type StreamEvent = {
  [Name in keyof EventData]: { name: Name; data: EventData[Name] };
}[keyof EventData];

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;
/** The server sends keep-alives far more often. */
const LONGEST_SILENCE_MS = 60_000;
const PASSING_STATUSES = [0, 408, 429, 502, 503, 504];

/** How many streams are trying to reach the server again. */
export const brokenStreams = new Shared(0);

const isVisible = new Shared(!document.hidden);
document.addEventListener("visibilitychange", () => isVisible.set(!document.hidden));

interface Subscription {
  url: string;
  signal: AbortSignal;
  lastId?: string;
  receive(event: StreamEvent, id?: string): void;
}

/** Unlike EventSource, fetch tells a refusal from an outage. */
async function readStream({ url, signal, lastId, receive }: Subscription, onOpen: () => void) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), LONGEST_SILENCE_MS);
  let watchdog = watch();
  try {
    const response = await request(url, {
      headers: { Accept: "text/event-stream", ...(lastId && { "Last-Event-ID": lastId }) },
      signal: AbortSignal.any([signal, silence.signal]),
    });
    onOpen();
    receive({ name: "open", data: null });
    const parser = createParser({
      onEvent(message) {
        const data = JSON.parse(message.data);
        if (message.event !== "failure")
          receive({ name: message.event, data } as StreamEvent, message.id);
        // After a 403, connecting again tells whether it was the session or the policy.
        else if (data.status !== 403) throw told(data.status, data.error);
      },
    });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = watch();
      parser.feed(chunk.value);
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}

/** Reconnects until it is aborted, or gives the refusal that ended it. */
async function follow(subscription: Subscription): Promise<ApiError | undefined> {
  let pause = FIRST_PAUSE_MS;
  let isBroken = false;
  const setBroken = (broken: boolean) => {
    brokenStreams.set(brokenStreams.value + Number(broken) - Number(isBroken));
    isBroken = broken;
  };
  subscription.signal.addEventListener("abort", () => setBroken(false));
  while (!subscription.signal.aborted) {
    const triedAt = performance.now();
    try {
      await readStream(subscription, () => setBroken(false));
    } catch (thrown) {
      const error = asApiError(thrown);
      const isRefusal = !PASSING_STATUSES.includes(error.status);
      setBroken(!isRefusal && !subscription.signal.aborted);
      if (isRefusal) return error;
    }
    if (performance.now() - triedAt > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
    await new Promise((resume) => setTimeout(resume, pause));
    pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
  }
}

/**
 * Hands over a stream's events, a frame's worth at a time, and gives the refusal that ended it.
 * A browser has only six connections to a host, so a hidden tab lets go of its own. Unless it
 * `resumes`, a stream starts afresh after a gap.
 */
export function useStream(
  url: string | null,
  onEvents: (events: StreamEvent[]) => void,
  { resumes = false } = {},
): ApiError | undefined {
  const isWanted = useShared(isVisible);
  const [error, setError] = useState<ApiError>();
  const kept = useRef({ onEvents, lastId: undefined as string | undefined }).current;
  kept.onEvents = onEvents;

  useLayoutEffect(() => {
    if (!url || !isWanted) return;
    const stop = new AbortController();
    let events: StreamEvent[] = [];
    const deliver = () => {
      if (stop.signal.aborted) return;
      kept.lastId = subscription.lastId;
      kept.onEvents(events);
      events = [];
    };
    const subscription: Subscription = {
      url,
      signal: stop.signal,
      lastId: kept.lastId,
      receive(event, id) {
        if (resumes && id) subscription.lastId = id;
        if (events.push(event) === 1) requestAnimationFrame(deliver);
      },
    };
    setError(undefined);
    follow(subscription).then((refusal) => refusal && setError(refusal));
    return () => stop.abort();
  }, [url, isWanted, resumes, kept]);
  return error;
}

/** The last event of that name, for streams whose events each tell everything. */
export function useLatest<Name extends keyof EventData>(url: string | null, name: Name) {
  const [data, setData] = useState<EventData[Name]>();
  const error = useStream(url, (events) => {
    const last = events.findLast((event) => event.name === name);
    if (last) setData(last.data as EventData[Name]);
  });
  return { data, error };
}
