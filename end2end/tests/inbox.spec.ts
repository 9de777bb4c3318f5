import { expect, type Page } from "@playwright/test";
import { answering, drop, expectAccessible, fixture, open, test } from "./server.ts";
import { BRANCH, branch, follow, work } from "./shop.ts";

const titles = (page: Page) => page.locator(".session-row .subject");
const side = (page: Page, name: RegExp) => page.getByRole("navigation", { name: "Trays and filters" }).getByRole("link", { name });

test("sessions stand by branch, worst first, and the filters are in the address", async ({ page, sightline }) => {
  const cwd = await branch(sightline);
  await sightline.post({ session_id: "asked", cwd, timestamp: "2026-01-05T10:00:00Z", prompt: "What is a cart?", reply: "A list." });
  await open(page, sightline.url("/"));
  await expect(page.locator(".box-head").first()).toContainText("shop · 3 commits · not merged");
  await expect(titles(page)).toHaveText(["Add tax to the total.", "Raise the top rate."]);
  await expect(page.locator(".session-row").first()).toContainText(/Broken.*lacks the required rate.*\$1.50.*running/s);
  await expectAccessible(page);
  await page.getByLabel("Order").selectOption("Newest first");
  await expect(titles(page)).toHaveText(["Raise the top rate.", "Add tax to the total."]);
  await side(page, /Broken call/).click();
  await page.reload();
  await expect(titles(page)).toHaveText(["Add tax to the total."]);
  await page.getByRole("link", { name: /Finding: .*✕/ }).click();
  await side(page, /^All/).click();
  await expect(titles(page)).toHaveCount(3);
  await page.getByText("Date (UTC)").click();
  await page.getByLabel("To", { exact: true }).fill("2026-01-05");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(titles(page)).toHaveText(["What is a cart?"]);
  await side(page, /Running/).click();
  await expect(page.getByRole("main")).toContainText("No session matches");

  sightline.expectedFailures.push(/^400 /);
  await page.goto(sightline.url("/?since=soon"));
  await expect(page.getByRole("alert")).toContainText("since must be a date");
});

test("triage by keyboard; a review lapses when the session changes more", async ({ page, sightline }) => {
  await branch(sightline);
  await open(page, sightline.url("/"));
  await page.keyboard.press("j");
  await page.keyboard.press("e");
  await expect(titles(page)).toHaveText(["Raise the top rate."]);
  await expect(titles(page)).toBeFocused();
  await page.keyboard.press("3");
  await expect(page.locator(".session-row")).toContainText(/Add tax.*Reviewed by owner/s);
  await page.keyboard.press("1");
  await work(sightline, "tax", "Say what it is.", "A name helps.", { "about.py": "NAME = 'shop'\n" });
  await expect(page.locator(".session-row").first()).toContainText("Changed since owner reviewed it.");
  await page.keyboard.press("j");
  await page.keyboard.press("d");
  await expect(page.locator(".hunk-card").first()).toBeVisible();
});

test("a dropped log is tied to its clone on the page", async ({ page, sightline }) => {
  const cwd = sightline.shop();
  await sightline.start("serve");
  await open(page, sightline.url("/"));
  await drop(page, "log.jsonl", fixture("claude-code.jsonl"));
  await expect(page.getByRole("link", { name: "Imported log.jsonl" })).toHaveAttribute("href", /^\/sessions\//);
  await page.getByText("Name its clone").click();
  sightline.expectedFailures.push(/^400 .*checkout/);
  await page.getByLabel("Folder of its clone").fill(`${cwd}-gone`);
  await page.keyboard.press("Enter");
  await expect(page.locator(".session-row .reason")).toContainText("shop-gone");
  await page.getByLabel("Folder of its clone").fill(cwd);
  await page.keyboard.press("Enter");
  await expect(page.locator(".session-row")).toContainText(/Broken.*render/s);
  await expect(page.getByText("Name its clone")).toHaveCount(0);
});

test("on a team's server a second person sees the first one's review, and is offered what the role may do", async ({ page, sightline, browser }) => {
  await branch(sightline, "--team");
  await open(page, sightline.url("/settings"));
  sightline.expectedFailures.push(/^401 .*\/sessions\/tax\?tab=changes$/);
  const signIn = async (name: string, role: string) => {
    await page.getByLabel("Name", { exact: true }).fill(name);
    await page.getByLabel("Role").selectOption(role);
    await page.getByRole("button", { name: "Make token" }).click();
    await expect(page.getByRole("row", { name: new RegExp(`^${name}`) })).toContainText(role);
    const own = await sightline.watch(await browser.newContext()).newPage();
    await own.goto(`${sightline.link.origin}/sessions/tax?tab=changes`);
    await own.getByLabel("Token").fill(await page.locator(".answer .code").innerText());
    await own.getByRole("button", { name: "Sign in" }).click();
    await expect(own.locator("[data-revision] .hunk-card").last()).toContainText("Cart.total");
    return own;
  };
  const reviewer = await signIn("qa-reviewer", "reviewer");
  const viewer = await signIn("qa-viewer", "viewer");
  await expectAccessible(page);

  await reviewer.locator(".line.added > i").first().click();
  await reviewer.getByLabel("Note for the agent").fill("Needs a default.");
  await reviewer.getByRole("button", { name: "Add the note" }).click();
  await expect(viewer.locator(".note")).toContainText(/qa-reviewer.*Needs a default./s);
  await expect(viewer.getByRole("button", { name: /Mark reviewed|^Note|Remove/ })).toHaveCount(0);
  await reviewer.getByRole("button", { name: "☐ Viewed" }).first().click();
  await expect(reviewer.getByText(/^1 of \d viewed/)).toBeVisible();
  await viewer.reload();
  await expect(viewer.getByText(/^0 of \d viewed/)).toBeVisible();

  await follow(viewer, "Inbox");
  await expect(side(viewer, /^owner/)).toContainText("2");
  await expect(viewer.getByText(/^Import|Mark reviewed|Review the branch/)).toHaveCount(0);
  await reviewer.getByRole("button", { name: "Mark reviewed" }).dblclick({ delay: 200 });
  await expect(titles(viewer)).toHaveText(["Raise the top rate."]);
  await open(viewer, `${sightline.link.origin}${BRANCH}&pane=sessions`);
  await expect(viewer.getByRole("main")).toContainText("Reviewed by qa-reviewer");

  sightline.expectedFailures.push(/^401 /);
  await answering(page, "accept", () => page.getByRole("row", { name: /^qa-viewer/ }).getByRole("button", { name: "Revoke" }).click());
  await expect(page.getByRole("row", { name: /^qa-viewer/ })).toContainText("revoked");
  expect((await viewer.reload())?.status()).toBe(401);
  await follow(reviewer, "Settings");
  await reviewer.getByRole("button", { name: "Sign out" }).click();
  await expect(reviewer.getByRole("heading", { name: "Sign in", exact: true })).toBeVisible();
  await Promise.all([viewer, reviewer].map((own) => own.context().close()));
});

test("a count of tokens that no JavaScript number holds leaves the pages readable", async ({ page, sightline }) => {
  await sightline.start("serve");
  await open(page, sightline.url("/"));
  await sightline.post({ session_id: "vast", prompt: "Count the stars.", tool_name: "think", tokens: 2 ** 60 });
  await titles(page).click();
  await expect(page.locator("main.session")).toHaveAttribute("data-revision");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Count the stars.");
});
