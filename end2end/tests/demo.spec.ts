import { expect } from "@playwright/test";
import { drawnAs, drawnNodes, open, test } from "./server.ts";

test("the demo plays live and shows the callers that the agent broke", async ({ page, sightline, browser }) => {
  test.slow();
  await sightline.start("demo");
  await open(page, sightline.link.href);
  await page.getByRole("link", { name: "Scripted demo" }).click();
  const details = page.getByRole("complementary", { name: "Details" });
  await expect(page).not.toHaveURL(/token/);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Scripted demo");

  await test.step("steps arrive with no reload", async () => {
    await expect(page.locator("#step-14")).toBeVisible({ timeout: 60_000 });
    await expect(page.locator(".headlines")).toContainText("2 callers broken");
    await expect(page.locator(".headlines")).toContainText("Tests passed after the last edit");
    await expect.poll(() => drawnAs(page, "missed")).toEqual(["! Invoice.render", "! refund_order"]);
    await expect(details).toContainText(/Cart.total changed.*lacks the required currency.*invoice.py:\d+.*Update these lines/s);
  });

  await test.step("a node opens its reason, diff and callers", async () => {
    const total = (await drawnNodes(page)).find((node) => node.label === "Cart.total");
    await page.locator(".canvas").click({ position: total?.position });
    await expect(details.locator("blockquote")).toContainText(["A 10% code", "smallest coin of the currency"]);
    await expect(details.locator(".diff .added").first()).toHaveText("+    def total(self, currency: str) -> Decimal:");
    await expect(details.getByRole("listitem").filter({ hasText: "refund_order" })).toContainText("broken · never seen");
  });

  await test.step("a step shows the graph as it stood then", async () => {
    await page.locator("#step-3").click();
    await expect.poll(() => drawnAs(page, "read")).toContain("Cart.total");
    expect(await drawnAs(page, "edited")).toEqual([]);
    await page.keyboard.press("n");
    await expect(page).toHaveURL(/step=7$/);
    await expect.poll(() => drawnAs(page, "edited")).toEqual(["Cart.priced_lines"]);
    await page.reload();
    await expect(details.locator(".diff .removed")).toContainText("round(apply_discount");
  });

  await test.step("the strip scrubs and the filters filter", async () => {
    await expect(page.locator("[data-hydrated]")).toBeVisible();
    await page.getByRole("slider").click({ position: { x: 5, y: 20 } });
    await expect(page.locator("#step-1")).toHaveAttribute("data-selected");
    await page.getByRole("link", { name: "Failures" }).click();
    await expect(page.locator(".step")).toHaveText([/Ran tests: 1 failed, 4 passed/]);
  });

  await test.step("the verdict and timeline need no script", async () => {
    // That is how Chromium reports a script that it was told not to run.
    sightline.expectedFailures.push(/^csp .*\/pkg\/sightline\.js$/);
    const plain = await sightline.watch(await browser.newContext({ javaScriptEnabled: false })).newPage();
    await plain.goto(sightline.url(new URL(page.url()).pathname));
    await expect(plain.locator(".headlines .verdict")).toContainText("Broken");
    await expect(plain.locator(".step")).toHaveCount(14);
  });

  await test.step("every page has something to show, and fits a phone", async () => {
    const pages = {
      "/": /rounding.*4 commits · not merged.*Scripted demo.*Give invoices a number.*Yen has no cents.*any-case.*merged/s,
      "/changes?repository=shop&branch=rounding": /3 sessions.*Broken call.*No session explains.*settings.py/s,
      [`${new URL(page.url()).pathname}?tab=conversation`]: /A 10% code.*smallest coin/s,
      "/live": /Scripted demo.*Last words.*rounded once/s,
      "/code": /shop\/.*changed/s,
      "/code?path=shop/money.py": /Francs round through/,
      "/insights": /Cost by day.*demo-large.*25% merged/s,
    };
    for (const [path, content] of Object.entries(pages)) {
      for (const width of [1280, 390]) {
        await page.setViewportSize({ width, height: 900 });
        await open(page, sightline.url(path));
        await expect(page.getByRole("main")).toContainText(content);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(width);
      }
    }
  });
});
