import { expect } from "@playwright/test";
import { drawnAs, expectAccessible, open, test } from "./server.ts";
import { begin, follow, tap } from "./shop.ts";

test("messages are whole, with steps between them, and names lead to symbols", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const read = (event_id: string) => ({ event_id, tool_name: "read", input: { path: "invoice.py" }, output: { content: "from cart import Cart\n" } });
  const reply = "Done:\n\n1. `Cart.total` takes a **rate**.\n2. ![x](https://example.com/x.png)\n\n| a | b |\n|---|---|\n| 1 | 2 |";
  const events = [{ prompt: "Is that all?" }, read("a"), read("b"), read("c"), { reply }];
  await sightline.post(...events.map((event, order) => ({ session_id: "s", cwd, timestamp: new Date(Date.now() + order), ...event })));
  await expect(page.locator(".strip")).toHaveAttribute("aria-valuemax", "8");
  await open(page, sightline.url("/sessions/s?tab=conversation"));
  const answer = page.locator(".message").last();
  await expect(answer.getByRole("listitem")).toHaveText(["Cart.total takes a rate.", "x (https://example.com/x.png)"]);
  await expect(answer.getByRole("cell")).toHaveText(["a", "b", "1", "2"]);
  await expect(page.locator("#step-3 .diff")).toContainText("+    def total(self, rate):");
  await page.locator("#step-5 > summary").click();
  await expect(page.locator("#step-5")).toContainText(/pytest.*passed/s);
  await expect(page.locator("#step-7")).toHaveCount(0);
  await page.locator(".folded-steps > summary").last().click();
  await expect(page.locator("#step-7")).toContainText("invoice.py");
  await expectAccessible(page);

  await answer.getByRole("link", { name: "Cart.total" }).click();
  await expect(details).toContainText("Callers · 2");
  await page.goBack();
  await tap(page, /render/);
  await expect(details.getByRole("heading").first()).toContainText("render");
});

test("in a long conversation the graph follows, words are found, and a link leads to any message", async ({ page, sightline }) => {
  const { cwd } = await begin(page, sightline);
  const talk = (turn: number) => [{ prompt: `Question ${turn}?` }, { reply: turn === 250 ? "The Zebra is here." : `Answer ${turn}.` }];
  const edit = { tool_name: "write", input: { path: "late.py", content: "def late():\n    pass\n" } };
  const events = [...Array.from({ length: 300 }, (_, turn) => talk(turn)).flat(), edit, ...talk(300)];
  await sightline.post(...events.map((event, seq) => ({ session_id: "talk", seq, cwd, ...event })));
  await open(page, sightline.url("/sessions/talk?tab=conversation"));
  await expect(page.locator("[data-revision]")).toBeVisible();
  expect(await page.locator(".message").count()).toBeLessThan(200);

  await page.getByLabel("Find in the conversation").fill("zebra");
  await page.keyboard.press("Enter");
  await page.getByRole("navigation", { name: "Turns" }).getByRole("link", { name: /Zebra/ }).click();
  await expect(page.locator("#message-502 mark")).toBeInViewport();
  await page.locator("#message-503").getByRole("link").click();
  await page.reload();
  await expect(page.locator("#message-503[data-selected]")).toBeInViewport();

  await page.getByRole("region", { name: "Conversation" }).hover();
  await expect(async () => {
    await page.mouse.wheel(0, 20_000);
    await expect(page.getByRole("region", { name: "Graph" })).toContainText("at step 1", { timeout: 1000 });
  }).toPass();
  await expect.poll(() => drawnAs(page, "edited")).toEqual(["+ late"]);
  await follow(page, "Cost");
  await expect(page.getByRole("main")).toContainText("No cost is known");
});
