import { useEffect } from "preact/hooks";
import { type Query, withQuery } from "../api/client";
import { Shared } from "../ui/shared";

export const address = new Shared(new URL(location.href));

export function navigate(to: string, { replaces = false } = {}): void {
  if (to === location.pathname + location.search) return;
  history[replaces ? "replaceState" : "pushState"](null, "", to);
  address.set(new URL(location.href));
}

/** The present address with these parts of its query changed. */
export function amended(changes: Query): string {
  const { pathname, searchParams } = address.value;
  return withQuery(pathname, { ...Object.fromEntries(searchParams), ...changes });
}

export function planAddress(plan: string, view = "", query: Query = {}): string {
  return withQuery(`/plans/${encodeURIComponent(plan)}${view && `/${view}`}`, query);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · muster`;
  }, [title]);
}

/** Makes the page's plain links, and the back button, work without loading it again. */
export function followLinks(): void {
  addEventListener("popstate", () => address.set(new URL(location.href)));
  addEventListener("click", (event) => {
    const target = (event.target as Element).closest("a")?.getAttribute("href");
    const isModified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!target || isModified || event.defaultPrevented) return;
    if (!target.startsWith("/") || target.startsWith("/auth/")) return;
    event.preventDefault();
    navigate(target);
  });
}
