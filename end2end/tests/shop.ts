// The fixtures' session on the fixtures' repository, and ways to get about in it.
import { expect, type Page } from "@playwright/test";
import { drawnNodes, fixture, open, type Sightline } from "./server.ts";

const crowd = Array.from({ length: 300 }, (_, number) => `def use_${number}():\n    return helper(${number})\n`).join("");
const helpers = `def helper(count):\n    limit = count * 2\n    if limit > 3:\n        return limit\n${crowd}`;

export function story(session_id: string, cwd: string) {
  return fixture("sightline.jsonl").trim().split("\n").map((line) => ({ ...JSON.parse(line), session_id, cwd, timestamp: new Date() }));
}

export async function begin(page: Page, sightline: Sightline) {
  const cwd = sightline.shop({ "tools/helpers.py": helpers });
  await sightline.start("serve");
  await sightline.post(...story("s", cwd));
  await open(page, sightline.url("/sessions/s"));
  return { cwd, details: page.getByRole("complementary", { name: "Details" }) };
}

export const follow = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true }).first().click();
export const labels = async (page: Page) => (await drawnNodes(page)).map((node) => node.label);

export async function goTo(page: Page, text: string) {
  await page.keyboard.press("/");
  await page.getByLabel("Command, symbol or text").fill(text);
  await expect(page.locator(".palette .chosen")).not.toContainText("Search with filters");
  await page.keyboard.press("Enter");
}
