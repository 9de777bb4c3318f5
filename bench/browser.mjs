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

const visit = (path) => page.goto(`${url}${path}${path.includes("?") ? "&" : "?"}token=${token}`, { waitUntil: "commit" });

async function open(path) {
  await visit(path);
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
  async *showing(paths, selector) {
    for (const path of paths) {
      await visit(path);
      yield page.evaluate((selector) => window.painted(() => document.querySelector(selector), 0), selector);
      // What one page does after it is shown must not be counted against the next.
      await page.waitForSelector("[data-hydrated]");
      await page.goto("about:blank");
      await page.waitForTimeout(500);
    }
  },
  // For each turn of the wheel, the longest task of the page's main thread, from Chromium's trace.
  async *scrolling(path, pane, turns) {
    await visit(path);
    await page.waitForSelector(path.startsWith("/sessions/") ? "[data-revision]" : "[data-hydrated]");
    await page.waitForTimeout(1500);
    await page.locator(pane).hover();
    await browser.startTracing(page, { categories: ["toplevel", "blink.user_timing"] });
    for (let turn = 0, direction = 1; turn < turns; turn++) {
      const { above, below } = await page.locator(pane).evaluate((it) => {
        performance.mark("turn");
        return { above: it.scrollTop, below: it.scrollHeight - it.scrollTop - it.clientHeight };
      });
      if ((direction > 0 ? below : above) < 1) direction = -direction;
      await page.mouse.wheel(0, 400 * direction);
      await page.waitForTimeout(turn % 10 === 9 ? 400 : 60);
    }
    const { traceEvents } = JSON.parse(await browser.stopTracing());
    const marks = traceEvents.filter((it) => it.name === "turn");
    const tasks = traceEvents.filter((it) => it.name.endsWith("RunTask") && it.pid === marks[0].pid && it.tid === marks[0].tid);
    for (const [turn, { ts }] of marks.entries()) {
      const own = tasks.filter((task) => task.ts >= ts && task.ts < (marks[turn + 1]?.ts ?? Infinity));
      yield Math.max(...own.map((task) => task.dur ?? 0)) / 1000;
    }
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
