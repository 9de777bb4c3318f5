import { expect, type Page } from "@playwright/test";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drawnAs, expectAccessible, fixture, open, test } from "./server.ts";

async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
  }, [name, text]);
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
}

test("an empty list explains itself, and takes a dropped log", async ({ page, sightline }) => {
  sightline.expectedFailures.push(/^401 [^?]*$/, /^400 .*\/api\/import/, /^404 .*\/sessions\/nothing/);
  await sightline.start("serve");
  await page.goto(sightline.link.origin);
  await expect(page.getByRole("heading")).toHaveText("Sign in");
  await open(page, sightline.link.href);
  await expect(page.locator(".empty")).toContainText("sightline import");
  await expectAccessible(page);

  await drop(page, "notes.txt", "hello");
  await expect(page.getByRole("status")).toContainText("notes.txt: not a session log in a known format");
  await drop(page, "log.jsonl", fixture("claude-code.jsonl"));
  await expect(page.getByRole("row").last()).toContainText(/Unchecked.*Add tax to the total.*shop.*2026-03-0/);

  await page.getByRole("link", { name: "Add tax to the total." }).click();
  await expect(page.locator(".headlines")).toContainText("Callers unknown");
  await expect(page.locator("#step-3")).toBeHidden();
  await page.getByText("Subagent: 1 step").click();
  await expect(page.locator("#step-3")).toContainText("Searched for order.total");
  await page.goBack();
  await page.goBack();
  await expect(page.getByRole("heading", { name: "Sessions" })).toBeVisible();

  expect((await page.goto(sightline.url("/sessions/nothing")))?.status()).toBe(404);
  await expect(page.getByRole("alert")).toContainText("no session has the id nothing");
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
  await page.getByRole("button", { name: "Find my agents' sessions" }).click();
  await page.getByRole("link", { name: "Run the generator." }).click();

  append("assistant", [{ type: "tool_use", id: "a", name: "Bash", input: { command: "./generate" } }]);
  await expect(page.locator("#step-1")).toContainText("./generate");
  writeFileSync(join(cwd, "cart.py"), "class Cart:\n    def total(self, rate):\n        return 1\n");
  append("user", [{ type: "tool_result", tool_use_id: "a", content: "done" }]);
  await expect.poll(() => drawnAs(page, "edited")).toEqual(["Cart.total"]);
  expect(await drawnAs(page, "missed")).toEqual(["! checkout", "! render"]);
});
