import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError, get } from "./client";

const REST_MS = 500;

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
  /** When `data` was asked for, by `performance.now()`. */
  askedAt: number;
}

/**
 * What a GET gives; the old answer stays until the new one comes. `refresh` may be called at any
 * rate: one request is under way at a time, and a rest follows each that it caused.
 */
export function useLoad<T>(url: string): Loaded<T> & { refresh(): void } {
  const [loaded, setLoaded] = useState<Loaded<T>>({ askedAt: 0 });
  const refresh = useRef(() => {});

  useLayoutEffect(() => {
    const stop = new AbortController();
    let isBusy = false;
    let isStale = false;
    const load = async (restMs: number) => {
      isStale = isBusy;
      if (isBusy || stop.signal.aborted) return;
      isBusy = true;
      const askedAt = performance.now();
      const outcome = await get<T>(url, stop.signal).then(
        (data) => ({ data, askedAt, error: undefined }),
        (thrown) => ({ error: asApiError(thrown) }),
      );
      if (stop.signal.aborted) return;
      setLoaded((old) => ({ ...old, ...outcome }));
      await new Promise((resume) => setTimeout(resume, restMs));
      isBusy = false;
      if (isStale) load(REST_MS);
    };
    refresh.current = () => load(REST_MS);
    load(0);
    return () => stop.abort();
  }, [url]);
  return { ...loaded, refresh: () => refresh.current() };
}
