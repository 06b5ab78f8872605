// node browser.mjs CHROMIUM: lets tests/browser.py call Playwright, with a line of JSON each way.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--disable-gpu", "--disable-quic"],
});
const objects = [browser];

function encode(value) {
  if (Array.isArray(value)) return value.map(encode);
  if (value instanceof Error) return String(value.stack);
  if (value === null || typeof value !== "object" || value.constructor === Object) return value;
  return { $object: objects.push(value) - 1 };
}

async function call({ object, path, values }) {
  const owner = path.slice(0, -1).reduce((parent, name) => parent[name], objects[object]);
  return encode(await owner[path.at(-1)](...values));
}

for await (const line of createInterface({ input: process.stdin })) {
  const answer = await call(JSON.parse(line)).then(
    (value) => ({ value: value ?? null }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
await browser.close();
