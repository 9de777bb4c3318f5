// Code, insights, live, search, query and templates.
import { expect } from "@playwright/test";
import { answering, expectAccessible, open, test } from "./server.ts";
import { begin, branch, follow, goTo, story, tap } from "./shop.ts";

test("the map leads to a file, a line to its reason, and a search to a symbol's page", async ({ page, sightline }) => {
  await branch(sightline);
  await open(page, sightline.url("/map"));
  const tile = (name: string) => page.locator(".treemap a", { hasText: name });
  const area = async (name: string) => tile(name).evaluate((it) => it.clientWidth * it.clientHeight);
  expect(await area("rates.py")).toBeGreaterThan(5 * (await area("cart.py")));
  await expect(tile("cart.py")).not.toHaveClass("heat-0");
  await expect(tile("invoice.py")).toHaveClass("heat-0");
  await expectAccessible(page);
  await follow(page, "Never read");
  await expect(tile("invoice.py")).toHaveClass("heat-4");
  await follow(page, "Dependencies");
  await tap(page, /cart.py/);
  await page.getByText("The total needs the tax rate.").first().click();
  await expect(page.locator(".stretch.by-agent")).toContainText(/Request.*Add tax to the total.*Step 1.*def total\(self, rate\)/s);
  await expectAccessible(page);

  await follow(page, "Inbox");
  await goTo(page, "totl");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("shop / cart.py › Cart.total");
  await expect(page.locator(".past-edit")).toContainText("The total needs the tax rate.");
  const details = page.getByRole("complementary", { name: "Details" });
  await expect(details).toContainText(/Impact.*Called by · 2.*render/s);
  await page.getByLabel("Note on this symbol").fill("In cents.");
  await page.getByRole("button", { name: "Add the note" }).click();
  await expect(details.locator(".card")).toContainText("In cents.");
  await expectAccessible(page);

  await open(page, sightline.url("/search?q=law&action=EDIT"));
  await expect(page.locator("main mark").first()).toHaveText("law");
  await expectAccessible(page);
});

test("each figure of the insights leads to its sessions", async ({ page, sightline }) => {
  await branch(sightline);
  await open(page, sightline.url("/compare"));
  await expect(page.getByRole("main")).toContainText(/\$3.00.*100% not merged.*With the graph.*shows no gain or loss by itself/s);
  await expectAccessible(page);
  for (const [figure, sessions] of [[/left it broken/, 1], [/: \$3.00, 2 sessions/, 2], [/^small/, 2], [/^Broken call/, 1]] as const) {
    await page.getByRole("link", { name: figure }).click();
    await expect(page.locator(".session-row")).toHaveCount(sessions);
    await page.goBack();
  }
  await open(page, sightline.url("/sessions/tax?tab=cost"));
  await expect(page.getByRole("row", { name: "small" })).toContainText(/1,000.*100.*\$1.50/s);
  await expectAccessible(page);
});

test("the live page has last words, findings and clashes, and notifies", async ({ page, sightline }) => {
  const { cwd } = await begin(page, sightline);
  // The browser's own notices cannot be read back.
  await page.addInitScript(() => {
    const shown: string[] = [];
    class Notice extends EventTarget {
      static requestPermission = async () => "granted";
      constructor(title: string) {
        super();
        shown.push(title);
      }
    }
    Object.assign(window, { shown, Notification: Notice });
  });
  await open(page, sightline.url("/live"));
  await page.getByRole("button", { name: "Notify me" }).click();
  await expect(page.getByRole("button", { name: "Stop notifying" })).toBeVisible();
  // A reply counts as waiting once nothing has followed it for a while.
  const earlier = Date.now() - 60_000;
  await sightline.post(...story("rival", cwd).map((event) => ({ ...event, title: "Rival", timestamp: earlier })));
  await expect(page.locator("a.reason").first()).toContainText("Cart.total");
  await sightline.post({ session_id: "rival", cwd, timestamp: earlier + 1000, reply: "Shall I mend `render` too?" });
  await expect(page.locator(".card", { hasText: "Rival" })).toContainText(/Waiting for you.*lacks the required.*Last words.*Shall I mend/s);
  await expect.poll(() => page.evaluate("window.shown")).toEqual(["Broken: Rival", "Waiting for you: Rival"]);
  await expectAccessible(page);
});

test("every example query runs, a fault has its place, and the text outlives a reload", async ({ page, sightline }) => {
  await begin(page, sightline);
  await follow(page, "Query");
  const answer = page.locator(".query-page > .answer");
  await expect(page.getByLabel("Query")).toBeVisible();
  for (const example of await page.locator("main .buttons a").all()) {
    await example.click();
    await expect(example).toHaveAttribute("aria-current");
    await page.getByRole("button", { name: "Run" }).click();
    await expect(answer).toContainText("{");
    await expect(answer.locator(".reason")).toHaveCount(0);
  }
  await page.getByLabel("Query").fill("{\n  sessions { id ]\n}");
  await page.keyboard.press("Control+Enter");
  await expect(answer).toContainText(/sessions { id ]\s+\| +\^/);
  await expect(page).toHaveURL(/%5D/);
  await page.reload();
  await expect(page.getByLabel("Query")).toHaveValue("{\n  sessions { id ]\n}");
  await expectAccessible(page);
});

test("a template is replaced or deleted only after asking, and outlives its session", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await details.getByText("Mark or keep").click();
  const save = async () => {
    await page.getByLabel("Template name").fill("Add a rate");
    await page.keyboard.press("Enter");
  };
  await save();
  await expect(details).toContainText("Saved as the template");
  expect(await answering(page, "dismiss", save)).toContain("Replace the template");
  await details.getByRole("link", { name: "Saved as the template" }).click();
  await page.getByLabel("Goal").fill("Pass a rate.");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved.")).toBeVisible();
  sightline.run("delete", "s");
  await page.reload();
  await expect(page.getByLabel("Goal")).toHaveValue("Pass a rate.");
  await expect(page.locator(".card")).toContainText("Its session has been deleted.");
  await expectAccessible(page);
  await answering(page, "accept", () => page.getByRole("button", { name: "Delete" }).click());
  await expect(page.locator(".card")).toHaveCount(0);
});
