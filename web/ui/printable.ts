// biome-ignore lint/suspicious/noControlCharactersInRegex: it is what it looks for
const COLOUR = /\x1b\[[\d;]*m/g;
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** Drops a terminal's colours, and spells out what would be invisible or reorder the text. */
export function printable(text: string): string {
  return text.replace(COLOUR, "").replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });
}
