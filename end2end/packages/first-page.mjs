// Opens a link in Chromium, presses the first page's button, and prints the first session's title.
import { chromium } from "@playwright/test";
import { onFault } from "../tests/faults.mjs";

const browser = await chromium.launch({ executablePath: process.env.SIGHTLINE_TEST_BROWSER });
const page = await browser.newPage();
onFault(page.context(), [], (fault) => {
  console.error(fault);
  process.exitCode = 1;
});
await page.goto(process.argv[2]);
await page.waitForSelector("[data-hydrated]");
await page.getByRole("button", { name: "Find my agents' sessions" }).click();
await page.locator(".session-row a").first().click();
await page.waitForSelector("[data-revision]");
console.log(await page.locator("h1").innerText());
await browser.close();
