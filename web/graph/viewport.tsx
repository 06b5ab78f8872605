import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, IconButton } from "../ui/button";
import { Camera, type Opening, type Size } from "./camera";
import { addGestures } from "./gestures";

const STEP = 1.3;

interface Props {
  size: Size;
  opening: Opening;
  children: ComponentChildren;
}

/** Panning is the browser's own scrolling, which touch, keys and focus already know. */
export function Viewport({ size, opening, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera>(null);
  const [zoom, setZoom] = useState(1);

  useLayoutEffect(() => {
    if (!scroller.current) return;
    const own = new Camera(scroller.current, size, setZoom);
    camera.current = own;
    own.fit(opening);
    const resizes = new ResizeObserver(() => own.isMoved || own.fit(opening));
    resizes.observe(scroller.current, { box: "border-box" });
    const removeGestures = addGestures(scroller.current, own.zoomBy);
    return () => {
      resizes.disconnect();
      removeGestures();
    };
  }, [size, opening]);

  const zoomBy = (factor: number) => camera.current?.zoomBy(factor);
  const fit = () => camera.current?.fit(opening === "width" ? opening : "all");
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "+" || event.key === "=") zoomBy(STEP);
    if (event.key === "-") zoomBy(1 / STEP);
    if (event.key === "0") fit();
  };
  return (
    <section class="viewport" aria-label="Graph" onKeyDown={onKeyDown}>
      <div class="scroller" ref={scroller}>
        <div class="frame">
          <div class="drawing">{children}</div>
        </div>
      </div>
      <div class="zoom card">
        <IconButton icon="minus" label="Zoom out" onClick={() => zoomBy(1 / STEP)} />
        <Button kind="quiet" label="Actual size" onClick={() => zoomBy(1 / zoom)}>
          {Math.round(zoom * 100)}%
        </Button>
        <IconButton icon="plus" label="Zoom in" onClick={() => zoomBy(STEP)} />
        <IconButton icon="fit" label="Fit to the screen" onClick={fit} />
      </div>
    </section>
  );
}
