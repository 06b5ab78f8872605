const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

/** Strokes on a grid of 24 by 24. */
const PATHS = {
  back: "M15 5l-7 7l7 7",
  banned: `${RING}M5.8 5.8l12.4 12.4`,
  bolt: "M13 3L5 13.5h6L10.5 21L19 10h-6z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  checked: `${RING}M8 12.3l2.8 2.8l5.2-5.6`,
  clock: `${RING}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  code: "M8 7l-5 5l5 5M16 7l5 5l-5 5M13.5 5l-3 14",
  contrast: `${RING}M12 3v18M12 8h8M12 12h9M12 16h8`,
  crossed: `${RING}M9 9l6 6M15 9l-6 6`,
  cube: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  down: "M12 5v14M6 13l6 6l6-6",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 19.5h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  forward: "M9 5l7 7l-7 7",
  graph: "M3 4h7v6H3zM14 14h7v6h-7zM10 7h4.5a3 3 0 0 1 3 3v4",
  heart: "M12 20C5 15.5 3 12 3 9a4.7 4.7 0 0 1 9-1.8A4.7 4.7 0 0 1 21 9c0 3-2 6.5-9 11z",
  info: `${RING}M12 11v5M12 8v.01`,
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4l-4 4",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  minus: "M5 12h14",
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4A7 7 0 0 0 20 14.5z",
  paused: `${RING}M10 9v6M14 9v6`,
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4.5 20.5a7.5 5.5 0 0 1 15 0",
  plus: "M5 12h14M12 5v14",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2.9-1.2 1.8M12 16.5v.01`,
  replaced: `${RING}M8 12h8M13 9l3 3l-3 3`,
  retry: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  ring: RING,
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  skipped: `${RING}M8 9l3 3l-3 3M13 9l3 3l-3 3`,
  spinner: "M12 3a9 9 0 1 1-9 9",
  sun: "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4",
  terminal: "M5 7l5 5l-5 5M12 18h7",
  timeline: "M4 6h8M8 12h9M13 18h7",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  warning: "M12 3.5L21.5 20h-19zM12 10v4M12 17v.01",
};

export type IconName = keyof typeof PATHS;

/** A decoration: words beside it must say what it means. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" data-icon={name} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
