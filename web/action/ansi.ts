import { printable } from "../ui/printable";

/** Control sequences, then operating system commands such as titles and links, then character sets. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const ESCAPE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B])/g;
const COLOURS = ["grey", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];

interface Pen {
  colour?: string;
  isBold?: boolean;
}

export interface Run extends Pen {
  text: string;
}

function penAfter(old: Pen, parameters: string): Pen {
  let pen = { ...old };
  const codes = parameters.split(";").map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    if (code === 0) pen = {};
    else if (code === 1 || code === 22) pen.isBold = code === 1;
    else if (code === 38 || code === 48) codes.splice(0, codes[0] === 5 ? 2 : 4);
    else if ([3, 9].includes(Math.floor(code / 10))) pen.colour = COLOURS[code % 10];
  }
  return pen;
}

/**
 * Keeps the eight colours and bold, and drops the other sequences. Nothing can hide or overwrite
 * text, so a carriage return starts a line.
 */
export function parseAnsi(output: string): Run[] {
  const text = output.replace(/\r+\n?/g, "\n");
  const runs: Run[] = [];
  let pen: Pen = {};
  let position = 0;
  const takeUpTo = (end: number) => {
    if (end > position) runs.push({ ...pen, text: printable(text.slice(position, end)) });
  };
  for (const match of text.matchAll(ESCAPE)) {
    takeUpTo(match.index);
    position = match.index + match[0].length;
    if (match[2] === "m") pen = penAfter(pen, match[1] ?? "");
  }
  takeUpTo(text.length);
  return runs;
}
