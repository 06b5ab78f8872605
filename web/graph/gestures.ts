import type { Point } from "./geometry";

const DRAG_THRESHOLD = 4;
const WHEEL = { zoomPerPixel: 0.01, mostPixels: 25 };

type ZoomBy = (factor: number, around?: Point) => void;

function panByDragging(scroller: HTMLElement, signal: AbortSignal): void {
  let travelled = 0;
  let last: Point | undefined;
  const press = (event: PointerEvent) => {
    travelled = 0;
    const isOnScrollbar =
      event.target === scroller &&
      (event.offsetX >= scroller.clientWidth || event.offsetY >= scroller.clientHeight);
    last = event.pointerType === "mouse" && !isOnScrollbar ? event : undefined;
  };
  const drag = (event: PointerEvent) => {
    if (event.buttons !== 1) last = undefined;
    if (!last) return;
    travelled += Math.hypot(last.x - event.x, last.y - event.y);
    scroller.scrollBy(last.x - event.x, last.y - event.y);
    last = event;
  };
  const swallowClick = (event: MouseEvent) => {
    if (travelled > DRAG_THRESHOLD && event.detail) event.preventDefault();
  };
  scroller.addEventListener("pointerdown", press, { signal });
  addEventListener("pointermove", drag, { signal });
  scroller.addEventListener("click", swallowClick, { signal });
}

function zoomByPinching(scroller: HTMLElement, zoomBy: ZoomBy, signal: AbortSignal): void {
  let spread = 0;
  const pinch = (event: TouchEvent) => {
    const [one, other] = event.touches;
    if (!one || !other) return;
    const now = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    const middle = { x: (one.clientX + other.clientX) / 2, y: (one.clientY + other.clientY) / 2 };
    if (event.type === "touchmove" && spread) zoomBy(now / spread, middle);
    spread = now;
  };
  scroller.addEventListener("touchstart", pinch, { signal, passive: true });
  scroller.addEventListener("touchmove", pinch, { signal, passive: true });

  // A touchpad's pinch comes as the wheel with Ctrl.
  const turn = (event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), WHEEL.mostPixels);
    zoomBy(Math.exp(-pixels * WHEEL.zoomPerPixel), event);
  };
  scroller.addEventListener("wheel", turn, { signal, passive: false });
}

/** Adds what scrolling lacks, and gives the function that takes it away. */
export function addGestures(scroller: HTMLElement, zoomBy: ZoomBy): () => void {
  const stop = new AbortController();
  panByDragging(scroller, stop.signal);
  zoomByPinching(scroller, zoomBy, stop.signal);
  return () => stop.abort();
}
