import { Shared } from "./shared";

/** The style sheets have the same width. */
const PHONE = matchMedia("(width <= 720px)");

export const isNarrow = new Shared(PHONE.matches);
PHONE.addEventListener("change", () => isNarrow.set(PHONE.matches));
