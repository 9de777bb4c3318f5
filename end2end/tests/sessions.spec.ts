import { expect } from "@playwright/test";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drawnAs, drop, expectAccessible, fixture, open, test } from "./server.ts";

test("an empty list explains itself, and takes a dropped log", async ({ page, sightline }) => {
  sightline.expectedFailures.push(/^401 [^?]*$/, /^400 .*\/api\/import/, /^404 .*\/sessions\/nothing/, /^404 .*\/nowhere/);
  await sightline.start("serve");
  await page.goto(sightline.link.origin);
  await expect(page.getByRole("heading", { name: "Sign in", exact: true })).toBeVisible();
  await open(page, sightline.link.href);
  await expect(page.locator(".empty")).toContainText("sightline import");
  await expectAccessible(page);

  await drop(page, "notes.txt", "hello");
  await expect(page.getByRole("status")).toContainText("notes.txt: not a session log in a known format");
  await drop(page, "log.jsonl", fixture("claude-code.jsonl"));
  await expect(page.locator(".branch-group")).toContainText(/shop.*Unchecked.*Add tax to the total.*2026-03-0/);

  await page.getByRole("link", { name: "Add tax to the total." }).click();
  await expect(page.locator(".headlines")).toContainText("Callers unknown");
  await expect(page.locator("#step-3")).toBeHidden();
  await page.getByText("Subagent: 1 step").click();
  await expect(page.locator("#step-3")).toContainText("Searched for order.total");
  await page.goBack();
  await page.goBack();
  await expect(page.getByRole("heading", { name: "Needs a look" })).toBeVisible();

  expect((await page.goto(sightline.url("/sessions/nothing")))?.status()).toBe(404);
  await expect(page.getByRole("alert")).toContainText("no session has the id nothing");
  expect((await page.goto(sightline.url("/nowhere")))?.status()).toBe(404);
  await expect(page.getByRole("main")).toContainText("There is no page at /nowhere");
});

test("text from a log stays text, and a lost connection resumes", async ({ page, sightline }) => {
  const markup = "</title></script><img src=x onerror=console.error('ran')>";
  await sightline.start("serve");
  await sightline.post({ session_id: "a b/é", seq: 1, prompt: markup, tool_name: "shell", input: { command: markup }, output: markup });
  await open(page, sightline.url(`/sessions/${encodeURIComponent("a b/é")}`));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);
  await expect(page).toHaveTitle(`${markup} · Sightline`);
  await page.locator("#step-1").click();
  await expect(page.locator(".details .code").last()).toHaveText(markup);
  await expect(page.locator("img")).toHaveCount(0);
  for (const path of ["/", "/live", "/search?q=onerror", `/sessions/${encodeURIComponent("a b/é")}?tab=conversation`]) {
    const other = await page.context().newPage();
    await open(other, sightline.url(path));
    await expect(other.getByRole("main")).toContainText(markup);
    await expect(other.locator("img")).toHaveCount(0);
    await other.close();
  }

  sightline.expectedFailures.push(/^net::ERR_/);
  sightline.stop();
  await expect(page.getByRole("alert")).toContainText("connection to the server is lost");
  await sightline.start("serve");
  await sightline.post({ session_id: "a b/é", seq: 2, tool_name: "later" });
  await expect(page.locator(".step")).toHaveCount(2);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a log that grows and a checkout that changes both reach the page", async ({ page, sightline }) => {
  const [cwd, folder] = [sightline.shop(), join(sightline.home, ".claude/projects/shop")];
  const append = (type: string, content: unknown) => {
    const record = { type, cwd, sessionId: "live", parentUuid: null, uuid: crypto.randomUUID(), timestamp: new Date(), message: { role: type, content } };
    appendFileSync(join(folder, "live.jsonl"), `${JSON.stringify(record)}\n`);
  };
  mkdirSync(folder, { recursive: true });
  append("user", "Run the generator.");
  await sightline.start("serve");
  await open(page, sightline.link.href);
  await expect(page.getByRole("main")).toContainText("This machine has the logs of Claude Code.");
  await page.getByRole("button", { name: "Find my agents' sessions" }).click();
  await page.getByRole("link", { name: "Run the generator." }).click();

  append("assistant", [{ type: "tool_use", id: "a", name: "Bash", input: { command: "./generate" } }]);
  await expect(page.locator("#step-1")).toContainText("./generate");
  writeFileSync(join(cwd, "cart.py"), "class Cart:\n    def total(self, rate):\n        return 1\n");
  append("user", [{ type: "tool_result", tool_use_id: "a", content: "done" }]);
  await expect.poll(() => drawnAs(page, "edited")).toEqual(["Cart.total"]);
  expect(await drawnAs(page, "missed")).toEqual(["! checkout", "! render"]);
});

test("once logs are followed, hooks are offered, shown, written and taken out", async ({ page, sightline }) => {
  const settings = join(sightline.home, ".claude/settings.json");
  mkdirSync(join(sightline.home, ".claude/projects"), { recursive: true });
  writeFileSync(settings, '{"model": "own"}\n');
  await sightline.start("serve", "--discover");
  await open(page, sightline.link.href);
  await page.getByRole("link", { name: "See what that writes" }).click();
  await page.getByText("What will be written").click();
  await expect(page.locator(".agent-setup")).toContainText(/settings.json.*hook claude-code --guide red.*mcpServers/s);
  await expectAccessible(page);
  expect(readFileSync(settings, "utf8")).not.toContain("hook");
  await page.getByRole("button", { name: "Connect with guidance" }).click();
  await expect(page.getByRole("heading", { name: "Claude Code Connected" })).toBeVisible();
  expect(readFileSync(settings, "utf8")).toMatch(/"own".*--guide red/s);
  await page.getByRole("button", { name: "Disconnect" }).click();
  await expect(page.getByRole("heading", { name: "Not connected" })).toBeVisible();
  expect(JSON.parse(readFileSync(settings, "utf8"))).toEqual({ model: "own" });
});
