import { centre, type Point } from "./geometry";

const ZOOM = { least: 0.03, far: 0.45, legible: 0.7, opening: 1.15, most: 2 };
/** The drawing's own margin shrinks with it. */
const OVERVIEW_INSET = 32;

export interface Size {
  width: number;
  height: number;
}

/** How much is shown until the user zooms. */
export type Opening = "all" | "legible" | "width";

/** Zooms without rendering. `scroller` holds a frame of the zoomed size, which holds the drawing. */
export class Camera {
  zoom = 1;
  isMoved = false;
  private readonly frame: HTMLElement;
  private readonly drawing: HTMLElement;

  constructor(
    private readonly scroller: HTMLElement,
    private readonly size: Size,
    private readonly onZoom: (zoom: number) => void,
  ) {
    this.frame = scroller.firstElementChild as HTMLElement;
    this.drawing = this.frame.firstElementChild as HTMLElement;
    this.drawing.style.width = `${size.width}px`;
    this.drawing.style.height = `${size.height}px`;
  }

  fit(opening: Opening): void {
    const inset = opening === "all" ? OVERVIEW_INSET : 0;
    const across = (this.scroller.offsetWidth - inset) / this.size.width;
    const down =
      opening === "width" ? across : (this.scroller.offsetHeight - inset) / this.size.height;
    const least = opening === "all" ? ZOOM.least : ZOOM.legible;
    this.setZoom(Math.max(least, Math.min(across, down, ZOOM.opening)));
  }

  /** What is at `around`, a point of the screen, stays there. */
  zoomBy = (factor: number, around?: Point): void => {
    const anchor = around ?? centre(this.scroller.getBoundingClientRect());
    const before = this.frame.getBoundingClientRect();
    this.isMoved = true;
    this.setZoom(Math.min(ZOOM.most, Math.max(ZOOM.least, this.zoom * factor)));
    const after = this.frame.getBoundingClientRect();
    const growth = after.width / before.width;
    this.scroller.scrollBy(
      after.x + (anchor.x - before.x) * growth - anchor.x,
      after.y + (anchor.y - before.y) * growth - anchor.y,
    );
  };

  private setZoom(zoom: number): void {
    this.zoom = zoom;
    this.frame.style.width = `${Math.floor(this.size.width * zoom)}px`;
    this.frame.style.height = `${Math.floor(this.size.height * zoom)}px`;
    this.drawing.style.transform = `scale(${zoom})`;
    this.drawing.classList.toggle("far", zoom < ZOOM.far);
    this.onZoom(zoom);
  }
}
