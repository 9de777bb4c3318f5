import { expect } from "@playwright/test";
import { drawnAs, drawnNodes, open, test } from "./server.ts";

test("the demo plays live and shows the callers that the agent broke", async ({ page, sightline, browser }) => {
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
    await expect(page.locator(".step")).toHaveText([/Ran tests: 1 failed, 1 passed/]);
  });

  await test.step("the verdict and timeline need no script", async () => {
    const plain = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
    await plain.goto(sightline.url(new URL(page.url()).pathname));
    await expect(plain.locator(".headlines .verdict")).toContainText("Broken");
    await expect(plain.locator(".step")).toHaveCount(14);
  });
});
