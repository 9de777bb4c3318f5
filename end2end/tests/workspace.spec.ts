import { expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { drawnAs, expectAccessible, open, test } from "./server.ts";
import { begin, follow, goTo, labels } from "./shop.ts";

test("exploration: edges, source, lists, layers, bundles and the inside of a function", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await expectAccessible(page);
  await follow(page, "Cart.total");
  await expect(details.locator(".code .seen").first()).toBeVisible();
  await expectAccessible(page);
  await details.getByRole("listitem").filter({ hasText: "render" }).getByRole("link", { name: "never seen" }).click();
  await expect(details.locator(".lit")).toContainText("order.total()");
  await expect(details).toContainText("Found by: declared type");
  await page.goBack();
  await follow(page, "Pin");
  await follow(page, "Actions");
  await expect.poll(async () => (await labels(page)).join()).toContain("3 EDIT");
  await follow(page, "List");
  await expect(page.locator(".listed")).toContainText("render");
  await expectAccessible(page);

  await open(page, sightline.url("/sessions/s"));
  await goTo(page, "helper");
  await expect(details).toContainText("Callers · 300");
  const drawn = await labels(page);
  expect(drawn.length).toBeLessThan(40);
  expect(drawn.join()).toMatch(/\d{3} /);
  await follow(page, "Zoom in");
  await expect.poll(async () => (await labels(page)).join()).toContain("limit > 3");
  await follow(page, "Zoom out");
  await expect(details).toContainText("Callers · 300");
});

test("time: playing, and a long timeline that is folded without hiding its failure", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  await page.getByRole("button", { name: "Play" }).click();
  await expect(details).toHaveAttribute("data-step", "5");
  const step = (seq: number) => ({ session_id: "long", seq, cwd, tool_name: "read", input: { path: "cart.py" }, error: seq === 1500 ? "gone" : null });
  await sightline.post(...Array.from({ length: 2000 }, (_, index) => step(index + 1)));
  await open(page, sightline.url("/sessions/long"));
  await expect(page.locator("#step-1500")).toBeAttached();
  await open(page, sightline.url("/sessions/long?step=700"));
  await expect(page.locator("#step-700")).toBeInViewport();
  expect(await page.locator(".step").count()).toBeLessThan(400);
  await expectAccessible(page);
});

test("why and impact", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await follow(page, "Cart.total");
  await details.getByText("What led here").click();
  await expect(details).toContainText(/The total needs the tax rate.*Add tax to the total.*Read.*History/s);
  await page.keyboard.press("i");
  await expect(details).toContainText(/1 hop away.*render.*test_checkout/is);
  await expectAccessible(page);
  await follow(page, "Downstream");
  await expect(details).not.toContainText("render");
  await follow(page, "Path taken");
  await expect.poll(async () => (await labels(page)).join()).toMatch(/1 Cart.total.*2 checkout/);
  await expectAccessible(page);
});

test("corrections change the verdict, reach others at once, and can be undone", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const other = await page.context().newPage();
  await open(other, sightline.url("/sessions/s?panel=corrections"));
  await follow(page, "Settings");
  await page.getByLabel("Your name").fill("First reviewer");
  await page.goBack();
  await follow(page, "Cart.total");
  await details.locator("textarea").fill("<b>In cents</b>");
  await details.getByRole("button", { name: "Add", exact: true }).click();
  await expect(other.locator(".card")).toContainText(/<b>In cents<\/b>.*First reviewer/s);
  await details.getByRole("listitem").filter({ hasText: "render" }).getByRole("link", { name: "never seen" }).click();
  await details.getByRole("button", { name: "Remove: it is wrong" }).click();
  await expect(other.locator(".headlines")).toContainText("Checked");
  await expect(details).not.toContainText("broken");
  await open(page, sightline.url("/sessions/s"));
  await expect(details).toContainText(/Worth knowing.*First reviewer/s);
  await other.getByRole("button", { name: "Undo" }).first().click();
  await expect(page.locator(".headlines")).toContainText("Broken");

  const edit = { path: "cart.py", old_string: "return 1", new_string: "return 100" };
  await sightline.post({ session_id: "s", cwd, timestamp: new Date(), reasoning: "Now `grand_total()` needs cents.", tool_name: "edit", input: edit });
  await expect(other.locator(".details")).toContainText("Its code has changed since.");
  await expectAccessible(other);
  await other.getByLabel("It stands for").fill("Cart.total");
  await other.getByRole("button", { name: "Merge" }).click();
  await expect(other.locator(".details")).not.toContainText("Doubtful names");
});

test("a deleted function keeps its broken callers, as edges that can be corrected", async ({ page, sightline }) => {
  const cwd = sightline.shop();
  await sightline.start("serve");
  const input = { path: "cart.py", content: "class Cart:\n    pass\n" };
  await sightline.post({ session_id: "gone", cwd, tool_name: "write", input });
  await open(page, sightline.url("/sessions/gone"));
  await follow(page, "Cart.total");
  const details = page.getByRole("complementary", { name: "Details" });
  await expect(details).toContainText("Callers · 2");
  await expect.poll(() => drawnAs(page, "missed")).toEqual(["! checkout", "! render"]);
  await details.getByRole("listitem").filter({ hasText: "render" }).getByRole("link", { name: "broken" }).click();
  await details.getByRole("button", { name: "Remove: it is wrong" }).click();
  await expect(page.locator(".headlines")).toContainText("1 caller broken");
});

test("sharing: a link, a picture, and one file that loads nothing", async ({ page, sightline }) => {
  await begin(page, sightline);
  await expect.poll(() => labels(page)).toContain("Cart.total");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.locator("#step-3").click();
  await page.getByRole("button", { name: "Share" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(`${sightline.link.origin}/sessions/s?step=3`);
  const [picture] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Save", exact: true }).click()]);
  expect(readFileSync(await picture.path()).subarray(1, 4).toString()).toBe("PNG");
  await page.getByRole("button", { name: "Export" }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Download as one page")]);
  const file = join(sightline.home, "session.html");
  await download.saveAs(file);
  expect(readFileSync(file, "utf8")).not.toMatch(/<script|<link|src=/);
  await page.goto(`file://${file}`);
  await expect(page.getByRole("main")).toContainText(/Broken.*def total\(self, rate\).*The total needs the tax rate.*The person.*Ran tests/s);
  await expect(page.locator(".picture")).toContainText("render");
  await expect(page.locator("a[href]")).toHaveCount(0);
  await expectAccessible(page);
});

