import { expect, type Page } from "@playwright/test";
import { answering, expectAccessible, open, test } from "./server.ts";
import { BRANCH, branch, follow, work } from "./shop.ts";

const card = (page: Page, name: string) => page.locator(".hunk-card", { has: page.locator(".box-head .name", { hasText: name }) });
const names = (page: Page) => page.locator(".hunk-card .box-head .name");

test("a branch has each hunk's request, reason, callers and findings", async ({ page, sightline }) => {
  await branch(sightline);
  await open(page, sightline.url(BRANCH));
  await expect(page.locator(".summary")).toContainText(/against main · 3 commits · 2 sessions.*Broken call/s);
  const total = card(page, "Cart.total");
  await expect(total.locator("blockquote")).toHaveText(["Add tax to the total.", "The total needs the tax rate."]);
  await expect(total.locator(".added mark")).toHaveText(", rate");
  await expect(total.locator(".added .keyword")).toHaveText("def");
  await expect(total.locator(".finding.broken")).toContainText(/lacks the required rate.*invoice.py:\d+/s);
  await expect(total.locator(".callers a.broken")).toHaveText(["checkout", "render"]);
  await expect(card(page, "settings.py")).toContainText("No stored session explains");
  await expectAccessible(page);

  await test.step("context expands, and the view splits", async () => {
    const rates = card(page, "rates.py");
    await rates.getByRole("button", { name: "Show 17 lines above" }).click();
    await expect(rates.locator(".line").first()).toContainText("RATE_0 = 0");
    await follow(page, "Split");
    await expect(rates.locator(".pair:has(.added) code")).toHaveText(["RATE_20 = 20", "RATE_20 = 21"]);
    await expectAccessible(page);
  });

  await test.step("what is moved or binary is folded, with the reason", async () => {
    await expect(card(page, "logo.png")).toHaveCount(0);
    await page.locator(".folded").getByRole("link", { name: "Show" }).click();
    await expect(card(page, "logo.png")).toContainText(/binary/i);
    await expect(card(page, "shipping_fee").first()).toContainText(/other end: (parcel|fees).py/);
    await expect(card(page, "shipping_fee").locator(".line.moved").first()).toBeAttached();
  });

  await test.step("the order is in the address", async () => {
    await follow(page, "By file");
    await page.reload();
    await expect(page.getByRole("navigation", { name: "Hunks" }).getByRole("heading")).toContainText(["cart.py", "rates.py", "settings.py"]);
  });

  await test.step("a commit, a session and a turn have the same page", async () => {
    await follow(page, "Commits 3");
    await follow(page, "Add tax to the total.");
    await expect(names(page)).toHaveText(["Cart.total"]);
    await work(sightline, "tax", "Say what it is.", "A name helps.", { "about.py": "NAME = 'shop'\n" });
    await open(page, sightline.url("/sessions/tax?tab=changes"));
    await expect(names(page)).toHaveText(["Cart.total", "about.py"]);
    await page.getByLabel("Part of the session").selectOption({ label: "Turn 2: Say what it is." });
    await expect(names(page)).toHaveText(["about.py"]);
  });
});

test("by keyboard alone: hunks are viewed, a line gets a note, and later only what changed is shown", async ({ page, sightline }) => {
  await branch(sightline);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, sightline.url(BRANCH));
  await page.keyboard.press("j");
  await expect(card(page, "Cart.total")).toBeFocused();
  await page.keyboard.press("n");
  await expect(page.getByLabel("Note for the agent")).toBeFocused();
  await page.keyboard.type("Give `rate` a default.");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowDown");
  await expectAccessible(page);
  await page.keyboard.press("Control+Enter");
  await expect(card(page, "Cart.total").locator(".line.added + .attached .note")).toContainText(/goes to the agent.*Give `rate` a default./s);

  await page.getByRole("button", { name: "Send 1 note to the agent" }).press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/cart.py:2.*def total\(self, rate\).*Give `rate` a default./s);
  await page.keyboard.press("Escape");

  for (const viewed of [1, 2]) {
    await page.keyboard.press("v");
    await expect(page.getByText(new RegExp(`^${viewed} of \\d+ viewed`))).toBeVisible();
  }
  await expect(card(page, "Cart.total").locator(".line")).toHaveCount(0);
  await page.getByRole("link", { name: "Only what is new" }).press("Enter");
  await expect(card(page, "Cart.total")).toHaveCount(0);
  await work(sightline, "mend", "Give it a default.", "Callers keep working.", { "cart.py": "class Cart:\n    def total(self, rate=0):\n        return 1\n" });
  await expect(card(page, "Cart.total")).toContainText("rate=0");
  await expect(page.getByText(/^1 of \d+ viewed/)).toBeVisible();
  await expect(page.locator(".summary")).not.toContainText("Broken call");
});

test("a note outlives a lost connection, is stored once, and is removed after asking", async ({ page, sightline }) => {
  await branch(sightline);
  await open(page, sightline.url("/sessions/tax?tab=changes"));
  await page.locator(".line.added > i").click();
  await page.getByLabel("Note for the agent").fill("<b>Why?</b>");
  sightline.expectedFailures.push(/^net::ERR_/);
  await page.context().setOffline(true);
  await page.getByRole("button", { name: "Add the note" }).click();
  await expect(page.locator(".note")).toContainText("cannot be reached");
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Add the note" }).dblclick();
  await expect(page.locator(".note .typed")).toHaveText(["<b>Why?</b>"]);
  await open(page, sightline.url(BRANCH));
  const remove = () => page.getByRole("button", { name: "Remove" }).click();
  await answering(page, "dismiss", remove);
  await expect(page.locator(".note")).toHaveCount(1);
  await answering(page, "accept", remove);
  await expect(page.locator(".note")).toHaveCount(0);
});

test("a long change is fetched as it is read, and a link leads to any hunk", async ({ page, sightline }) => {
  const module = (value: number) => Array.from({ length: 150 }, (_, number) => `def part_${number}():\n    return ${number} + ${value}\n\n\n`).join("");
  sightline.shop({ "parts.py": module(1) });
  await sightline.start("serve");
  await work(sightline, "long", "Add two.", "One is too few.", { "parts.py": module(2) });
  await open(page, sightline.url("/sessions/long?tab=changes"));
  await page.locator(".entries").hover();
  await page.mouse.wheel(0, 10_000);
  await page.locator(".entry", { hasText: "part_140" }).click();
  await expect(card(page, "part_140")).toBeInViewport();
  expect(await page.locator(".hunk-card").count()).toBeLessThan(80);
  await page.reload();
  await expect(card(page, "part_140")).toBeInViewport();
});

test("a change in many files opens with its start, and the rest follows", async ({ page, sightline }) => {
  const files = (value: number) => Object.fromEntries(Array.from({ length: 25 }, (_, number) => [`parts/p${number + 10}.py`, `def part_${number}():\n    return ${value}\n`]));
  sightline.shop(files(1));
  sightline.git("switch", "--create", "tax");
  await sightline.start("serve");
  await work(sightline, "wide", "Return two.", "One is too few.", files(2));
  for (const address of ["/sessions/wide?tab=changes", BRANCH]) {
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    await page.route(/\/api\/pages\/changes\?/, (route) => released.then(() => route.continue()));
    await open(page, sightline.url(address));
    await expect(names(page)).toHaveText(["part_0", "part_1"]);
    await expect(page.getByText("Reading 23 more files…")).toBeVisible();
    release();
    await expect(page.getByText("0 of 25 viewed")).toBeVisible();
    await expect(names(page)).toContainText(["part_0", "part_1", "part_2"]);
  }
});

test("a review is started from the page, is that page, and its findings are decided once", async ({ page, sightline }) => {
  await branch(sightline);
  await open(page, sightline.url(BRANCH));
  await page.getByRole("button", { name: "Review the branch" }).dblclick();
  await expect(page).toHaveURL(/\/reviews\/1$/);
  await expect(card(page, "Cart.total")).toContainText("The total needs the tax rate.");
  await expectAccessible(page);
  await card(page, "Cart.total").getByRole("button", { name: "Dismiss" }).first().dblclick({ delay: 200 });
  await expect(page.locator(".finding.dismissed")).toHaveCount(1);
  await page.getByLabel("Why? Later reviews learn from it").fill("It is dead code.");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: /^Findings/ }).click();
  await expect(page.locator(".finding.dismissed")).toContainText(/Dismissed by owner.*It is dead code./s);
  await follow(page, "Graph");
  await expect(page.locator(".callers").first()).toContainText("render");
  await follow(page, "Pipeline");
  await expect(page.locator(".picture")).toContainText("verifier");
  await expectAccessible(page);
  await open(page, sightline.url("/reviews"));
  await expect(page.locator(".rows li")).toHaveText([/tax.*shop/]);
  await expectAccessible(page);
  await follow(page, "Insights");
  await expect(page.getByRole("link", { name: /Dismissed/ })).toContainText("1 · 100%");
});
