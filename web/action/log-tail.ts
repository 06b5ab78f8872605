import { useState } from "preact/hooks";
import { api, get, withQuery } from "../api/client";
import type { LogEntry, LogList } from "../api/schemas";
import { useStream } from "../api/stream";

const MOST = { entries: 1_000, lines: 5_000, characters: 500_000 };

interface Tail {
  entries: LogEntry[];
  isCut: boolean;
}

/** Drops the oldest text that is beyond the limits. */
function trimmed(entries: LogEntry[], wasCut: boolean): Tail {
  const kept: LogEntry[] = [];
  let { lines, characters } = MOST;
  for (const entry of entries.slice(-MOST.entries).reverse()) {
    const own = entry.text
      .slice(-characters)
      .split("\n")
      .slice(-lines - 1);
    const text = own.join("\n");
    const isWhole = text.length === entry.text.length;
    kept.push(isWhole ? entry : { ...entry, text });
    lines -= own.length - 1;
    characters -= text.length;
    if (!isWhole || lines <= 0 || characters <= 0) return { entries: kept.reverse(), isCut: true };
  }
  return { entries: kept.reverse(), isCut: wasCut || entries.length >= MOST.entries };
}

/** The end of an action's log, as it grows. */
export function useLogTail(plan: string, action: string) {
  const [data, setData] = useState<Tail>();
  const error = useStream(
    withQuery(api`/plans/${plan}/logs/events`, { action, tail: MOST.entries }),
    (events) => {
      const news = events.flatMap((event) => (event.name === "log" ? event.data : []));
      setData((old) => trimmed([...(old?.entries ?? []), ...news], old?.isCut ?? false));
    },
    { resumes: true },
  );
  return { data, error };
}

export async function downloadLog(plan: string, action: string): Promise<void> {
  const texts: string[] = [];
  let cursor: string | null = null;
  do {
    const url = withQuery(api`/plans/${plan}/logs`, { action, cursor });
    const page: LogList = await get(url);
    texts.push(page.items.map(({ text }) => text).join(""));
    cursor = page.next;
  } while (cursor);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(texts, { type: "text/plain" }));
  link.download = `${plan}-${action.replace("/", "-")}.log`;
  link.click();
  URL.revokeObjectURL(link.href);
}
