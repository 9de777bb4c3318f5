// Times what a reader waits for, in Chromium. Each time runs until the frame after the page has changed.
import { chromium } from "@playwright/test";

const [url, token, job, given] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.SIGHTLINE_TEST_BROWSER });
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
await page.addInitScript(() => {
  window.painted = async (holds, since) => {
    while (!holds()) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - since;
  };
});

async function open(path) {
  await page.goto(`${url}${path}${path.includes("?") ? "&" : "?"}token=${token}`, { waitUntil: "commit" });
  return page.evaluate(() => window.painted(() => document.querySelector(".canvas")?._cyreg?.cy.nodes().length, 0));
}

// The page holds the session once it names a revision. That of release 0.1.0 never does, and is ready by then.
async function openWhole(path) {
  await open(path);
  await page.evaluate(() => {
    const since = performance.now();
    return window.painted(() => document.querySelector("[data-revision]") || performance.now() - since > 20000, since);
  });
}

const jobs = {
  async *opening(paths, runs) {
    for (let run = 0; run < runs; run++) for (const path of paths) yield open(path);
  },
  async *stepping(path, steps) {
    await openWhole(path);
    for (let run = 0; run < steps; run++) {
      yield page.evaluate(() => {
        const step = () => document.querySelector(".details").dataset.step;
        const [before, since] = [step(), performance.now()];
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", bubbles: true }));
        return window.painted(() => step() !== before, since);
      });
      await page.waitForTimeout(150);
    }
  },
  async *arriving(path, events) {
    await openWhole(path);
    for (const event of events) {
      await page.waitForTimeout(300);
      yield page.evaluate((event) => {
        const since = performance.now();
        fetch("/api/events", { method: "POST", body: JSON.stringify(event) });
        return window.painted(() => document.querySelector(".strip").ariaValueMax > event.seq, since);
      }, event);
    }
  },
};

const times = [];
for await (const time of jobs[job](...JSON.parse(given))) times.push(time);
console.log(JSON.stringify(times));
await browser.close();
