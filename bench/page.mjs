// node page.mjs CHROMIUM URL PLAN, with a token in MUSTER_TOKEN: opens the plan, approves it,
// watches it run, pans and zooms, and prints what it measured, in milliseconds, as JSON.
import { chromium } from "playwright-core";

const [executablePath, url, plan] = process.argv.slice(2);

/** In the page: notes when each frame began, and when each action was first drawn as done. */
function startRecording() {
  window.frameStarts = [];
  window.drawnAt = {};
  const frame = (time) => {
    frameStarts.push(time);
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
  const note = (changes) => {
    const done = changes.filter(({ target }) => target.dataset.status === "Succeeded");
    // The page changes within a frame, so this runs once that frame is painted.
    setTimeout(() => {
      for (const { target } of done) drawnAt[target.dataset.action] ??= Date.now();
    });
  };
  new MutationObserver(note).observe(document.body, {
    subtree: true,
    attributeFilter: ["data-status"],
  });
}

async function framesDuring(page, work) {
  await page.evaluate(() => frameStarts.splice(0));
  await work();
  const starts = await page.evaluate(() => frameStarts);
  return starts.slice(1).map((start, index) => start - starts[index]);
}

async function drag(page) {
  for (const side of [1, -1, 1, -1]) {
    await page.mouse.move(700 + side * 500, 550 + side * 200);
    await page.mouse.down();
    await page.mouse.move(700 - side * 500, 550 - side * 200, { steps: 40 });
    await page.mouse.up();
  }
}

const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const button = (name, within = page) => within.getByRole("button", { name, exact: true });
await page.request.post(`${url}/auth/token`, { data: { token: process.env.MUSTER_TOKEN } });
await page.goto(`${url}/plans/${plan}`);
const opening = await page.evaluate(async () => {
  while (!document.querySelector(".node")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now();
});

await page.evaluate(startRecording);
await button("Approve").click();
const running = await framesDuring(page, async () => {
  await button("Approve", page.locator("dialog")).click();
  await page.evaluate(async () => {
    const status = document.querySelector(".plan-title");
    while (!/Succeeded|Failed/.test(status.textContent)) await new Promise(requestAnimationFrame);
  });
});
await button("Actual size").click();
const panning = await framesDuring(page, () => drag(page));

const drawn = await page.evaluate(() => drawnAt);
const { actions } = await (await page.request.get(`${url}/api/v1/plans/${plan}`)).json();
const delays = actions
  .filter(({ name }) => name in drawn)
  .map(({ name, finishedAt }) => drawn[name] - Date.parse(finishedAt));
await browser.close();
console.log(JSON.stringify({ opening, delays, running, panning }));
