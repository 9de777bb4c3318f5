import { expect } from "@playwright/test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drawnAs, expectAccessible, open, test } from "./server.ts";
import { begin, follow, goTo, labels, story } from "./shop.ts";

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

test("search, the live page and the map", async ({ page, sightline }) => {
  const { cwd } = await begin(page, sightline);
  await sightline.post(...story("rival", cwd));
  sightline.run("report", "rival");
  await open(page, sightline.url("/search?q=totl"));
  await expect(page.getByRole("main")).toContainText("Cart.total");
  await expectAccessible(page);
  await open(page, sightline.url("/search?q=pytest&action=TEST"));
  await expect(page.getByRole("main")).toContainText("Ran tests");
  await follow(page, "Live");
  await expect(page.locator(".reason").first()).toContainText("Cart.total");
  await expectAccessible(page);
  await follow(page, "Map");
  await expect.poll(() => drawnAs(page, "edited")).toContain("cart.py");
  await expectAccessible(page);
  await follow(page, "cart.py");
  await expect.poll(async () => (await labels(page)).join()).toContain("total");
});

test("corrections change the verdict, reach others at once, and can be undone", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const other = await page.context().newPage();
  await open(other, sightline.url("/sessions/s?panel=corrections"));
  await page.getByLabel("Your name").fill("First reviewer");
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

test("sharing: a picture, and one file that loads nothing", async ({ page, sightline }) => {
  await begin(page, sightline);
  await expect.poll(() => labels(page)).toContain("Cart.total");
  const [picture] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Save", exact: true }).click()]);
  expect(readFileSync(await picture.path()).subarray(1, 4).toString()).toBe("PNG");
  const file = join(sightline.home, "session.html");
  sightline.run("export", "s", "--format", "html", "-o", file);
  expect(readFileSync(file, "utf8")).not.toMatch(/<script|<link|src=/);
  await page.goto(`file://${file}`);
  await expect(page.getByRole("main")).toContainText(/Broken.*def total\(self, rate\).*Ran tests/s);
  await expect(page.locator("svg")).toContainText("render");
});

test("a review's findings can be dismissed, and the other pages work", async ({ page, sightline }) => {
  const { cwd } = await begin(page, sightline);
  writeFileSync(join(cwd, "cart.py"), "class Cart:\n    def total(self, rate):\n        return 1\n");
  writeFileSync(join(sightline.home, "data/config.toml"), 'review_linters = "none"');
  await follow(page, "Query");
  await follow(page, "Who calls it");
  await expect(page.locator("textarea")).toHaveValue(/callers/);
  await page.getByRole("button", { name: "Run" }).click();
  await expect(page.locator(".answer")).toContainText("invoice.py");
  await expectAccessible(page);

  sightline.run("review", "--repo", cwd, "--base", "HEAD");
  await follow(page, "Reviews");
  await follow(page, "Work in the checkout");
  await expect(page.locator(".picture").first()).toContainText("render");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Dismiss" }).first().click();
  await expect(page.getByText("Dismissed (1)")).toBeVisible();
  await follow(page, "Reviews");
  await expect(page.getByRole("main")).toContainText("0% (0 of 1)");
  for (const name of ["Reviews", "Templates", "Does it help?", "Settings"]) {
    await follow(page, name);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
    await expectAccessible(page);
  }
});

test("a team's settings page makes and revokes a token", async ({ page, sightline }) => {
  await sightline.start("serve", "--team");
  await open(page, sightline.url("/settings"));
  await page.getByLabel("Name", { exact: true }).fill("ci");
  await page.getByRole("button", { name: "Make token" }).click();
  await expect(page.getByRole("row").last()).toContainText(/ci.*viewer.*in use/);
  const headers = { Authorization: `Bearer ${(await page.locator(".answer .code").innerText()).trim()}` };
  const status = async () => (await fetch(`${sightline.link.origin}/api/sessions`, { headers })).status;
  expect(await status()).toBe(200);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Revoke" }).click();
  await expect.poll(status).toBe(401);
});
