// The fixtures' session on the fixtures' repository, and ways to get about in it.
import { expect, type Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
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

export async function tap(page: Page, label: RegExp) {
  await expect.poll(async () => (await labels(page)).join()).toMatch(label);
  await page.getByRole("button", { name: "Fit" }).click();
  const node = (await drawnNodes(page)).find((it) => label.test(it.label));
  await page.locator(".canvas").click({ position: node?.position });
}

/** Posts a turn that writes whole files and commits them, as it really does. */
export async function work(sightline: Sightline, session_id: string, prompt: string, reasoning: string, files: Record<string, string>) {
  const post = async (...events: object[]) => {
    await sightline.post(...events.map((event) => ({ session_id, cwd: join(sightline.home, "shop"), timestamp: new Date(), ...event })));
    sightline.run("report", session_id);
  };
  await post({ prompt });
  for (const [path, content] of Object.entries(files)) await post({ reasoning, tool_name: "write", input: { path, content } });
  const stdout = sightline.commit(files, prompt);
  const usage = { input_tokens: 1000, output_tokens: 100, cost_usd: 1.5 };
  await post({ tool_name: "shell", input: { command: `git commit -am '${prompt}'` }, output: { stdout, exit_code: 0 }, model: "small", usage });
}

const rates = (top: number) => Array.from({ length: 40 }, (_, number) => `RATE_${number} = ${number === 20 ? top : number}\n`).join("");
const fee = "def shipping_fee(weight, distance):\n    per_kilo = weight * distance * 3\n    return max(per_kilo, distance + 500)\n";
const label = "def label(order):\n    return str(order)\n";

/** The branch `tax`: one session breaks two calls, another changes a rate and moves a function, and a person adds files. */
export async function branch(sightline: Sightline, ...flags: string[]) {
  const cwd = sightline.shop({ "rates.py": rates(20), "parcel.py": `${label}\n\n${fee}`, "fees.py": "FREE_FROM = 50\n" });
  sightline.git("switch", "--create", "tax");
  await sightline.start("serve", ...flags);
  writeFileSync(join(sightline.home, "data/config.toml"), 'review_linters = "none"');
  await work(sightline, "tax", "Add tax to the total.", "The total needs the tax rate.", { "cart.py": "class Cart:\n    def total(self, rate):\n        return 1\n" });
  const files = { "rates.py": rates(21), "parcel.py": label, "fees.py": `FREE_FROM = 50\n\n\n${fee}` };
  await work(sightline, "rates", "Raise the top rate.", "The law has changed, so `RATE_20` goes up by one.", files);
  sightline.commit({ "settings.py": "DEBUG = False\n", "logo.png": "\0PNG" }, "By hand");
  return cwd;
}

export const BRANCH = "/changes?repository=shop&branch=tax";
