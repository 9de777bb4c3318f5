// Each test gets the real binary, with its own Postgres, and fails on any console error, panic or failed request.
import { expect, test as base, type BrowserContext, type Page } from "@playwright/test";
import { AxeBuilder } from "@axe-core/playwright";
import { onFault } from "./faults.mjs";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function fixture(name: string) {
  return readFileSync(join(import.meta.dirname, "../../fixtures", name), "utf8");
}

export class Sightline {
  readonly home = mkdtempSync(join(tmpdir(), "sightline-"));
  private readonly binary = process.env.SIGHTLINE_BINARY ?? join(import.meta.dirname, "../../target/debug/sightline");
  readonly env: NodeJS.ProcessEnv = { PATH: process.env.PATH, HOME: this.home, SIGHTLINE_DATA_DIR: join(this.home, "data") };
  link = new URL("http://127.0.0.1:0");
  /** Requests that a test makes fail on purpose, as `STATUS URL` or `ERROR URL`. */
  readonly expectedFailures: RegExp[] = [];
  readonly faults: string[] = [];

  /** The test's own context is watched from the start. Any other must be passed here. */
  watch(context: BrowserContext) {
    onFault(context, this.expectedFailures, (fault: string) => this.faults.push(fault));
    return context;
  }

  async start(command: "serve" | "demo", ...flags: string[]) {
    chmodSync(this.home, 0o711);
    const server = spawn(this.binary, [command, "--no-open", "--port", this.link.port, ...flags], { env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    await once(server.stdout, "data");
    this.link = new URL(this.run("status").match(/http\S+/)?.[0] ?? "");
  }

  run(...words: string[]) {
    return execFileSync(this.binary, words, { env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  /** Commits the fixtures' repository, with these files besides, and gives its folder. */
  shop(more: Record<string, string> = {}) {
    const folder = join(this.home, "shop");
    mkdirSync(folder);
    this.git("init", "--initial-branch=main");
    this.commit({ ...JSON.parse(fixture("shop.json")), ...more }, "Work");
    return folder;
  }

  git(...words: string[]) {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...identity, ...words], { cwd: join(this.home, "shop"), env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  /** Gives what git prints. */
  commit(files: Record<string, string>, message: string) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(join(this.home, "shop", path, ".."), { recursive: true });
      writeFileSync(join(this.home, "shop", path), text);
    }
    this.git("add", "--all");
    return this.git("commit", "--message", message);
  }

  stop() {
    this.run("stop");
  }

  url(path: string) {
    return `${this.link.origin}${path}${path.includes("?") ? "&" : "?"}${this.link.searchParams}`;
  }

  async send(path: string, body: object) {
    const headers = { Authorization: `Bearer ${this.link.searchParams.get("token")}`, "Content-Type": "application/json" };
    const response = await fetch(`${this.link.origin}${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    expect(response.status).toBeLessThan(300);
    return response.json();
  }

  async post(...events: object[]) {
    expect(await this.send("/api/events", events)).toMatchObject({ accepted: events.length });
  }
}

export const test = base.extend<{ sightline: Sightline }>({
  sightline: async ({ context }, use) => {
    const sightline = new Sightline();
    sightline.watch(context);
    await use(sightline);
    await Promise.all(context.pages().map((page) => page.close()));
    sightline.stop();
    rmSync(sightline.home, { recursive: true });
    expect(sightline.faults).toEqual([]);
  },
});

export async function open(page: Page, url: string) {
  await page.goto(url);
  await expect(page.locator("[data-hydrated]")).toBeVisible();
}

export async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
  }, [name, text]);
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
}

/** Answers the next question, and gives its words. */
export async function answering(page: Page, answer: "accept" | "dismiss", act: () => Promise<void>) {
  const asked = page.waitForEvent("dialog").then(async (dialog) => dialog[answer]().then(() => dialog.message()));
  await act();
  return asked;
}

export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
  }
}

interface Drawn {
  data(name: string): string;
  classes(): string[];
  style(property: string): string;
  renderedPosition(): { x: number; y: number };
}

// Cytoscape draws on a canvas, and keeps its instance on the container.
export function drawnNodes(page: Page) {
  return page.locator(".canvas").evaluate((container) => {
    const nodes = (container as { _cyreg?: { cy: { nodes(): Drawn[] } } })._cyreg?.cy.nodes() ?? [];
    return Array.from(nodes, (node) => ({ label: node.data("label"), classes: node.classes(), colour: node.style("background-color"), position: node.renderedPosition() }));
  });
}

export async function drawnAs(page: Page, className: string) {
  return (await drawnNodes(page)).filter((node) => node.classes.includes(className)).map((node) => node.label).sort();
}
