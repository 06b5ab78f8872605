import { useLayoutEffect, useRef, useState } from "preact/hooks";

const SPARE_ROWS = 10;

/**
 * For a long list with rows of one height: those that are in view of `scroller`, and the space
 * that the others would take.
 */
export function useVisibleRows<Row>(rows: Row[], rowHeight: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    const measure = () => setTop(Math.floor((element?.scrollTop ?? 0) / rowHeight));
    element?.addEventListener("scroll", measure, { passive: true });
    return () => element?.removeEventListener("scroll", measure);
  }, [rowHeight]);

  const inView = Math.ceil(Math.max(screen.height, innerHeight) / rowHeight);
  const first = Math.max(0, Math.min(top, rows.length - inView) - SPARE_ROWS);
  const visible = rows.slice(first, first + inView + 2 * SPARE_ROWS);
  const after = (rows.length - first - visible.length) * rowHeight;
  return { scroller, first, visible, before: first * rowHeight, after };
}
