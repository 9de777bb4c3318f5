// Each test gets the real binary, with its own Postgres, and fails on any error in the browser's console.
import { expect, test as base, type Page } from "@playwright/test";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export class Sightline {
  readonly home = mkdtempSync(join(tmpdir(), "sightline-"));
  private readonly binary = process.env.SIGHTLINE_BINARY ?? join(import.meta.dirname, "../../target/debug/sightline");
  private readonly env = { PATH: process.env.PATH, HOME: this.home, SIGHTLINE_DATA_DIR: join(this.home, "data") };
  link = new URL("http://127.0.0.1:0");

  async start(command: "serve" | "demo") {
    chmodSync(this.home, 0o711);
    const server = spawn(this.binary, [command, "--no-open", "--port", this.link.port], { env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    const [line] = await once(server.stdout, "data");
    this.link = new URL(String(line).trim().split(" ").at(-1) ?? "");
  }

  stop() {
    execFileSync(this.binary, ["stop"], { env: this.env });
  }

  url(path: string) {
    return `${this.link.origin}${path}${this.link.search}`;
  }

  async post(event: object) {
    const headers = { Authorization: `Bearer ${this.link.searchParams.get("token")}` };
    const response = await fetch(`${this.link.origin}/api/events`, { method: "POST", headers, body: JSON.stringify(event) });
    expect(await response.json()).toMatchObject({ accepted: 1 });
  }
}

export const test = base.extend<{ sightline: Sightline }>({
  sightline: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      // Tests that are refused on purpose check that themselves.
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) errors.push(message.text());
    });
    const sightline = new Sightline();
    await use(sightline);
    await page.close();
    sightline.stop();
    rmSync(sightline.home, { recursive: true });
    expect(errors).toEqual([]);
  },
});

export async function open(page: Page, url: string) {
  await page.goto(url);
  await expect(page.locator("[data-hydrated]")).toBeVisible();
}

interface Drawn {
  data(name: string): string;
  classes(): string[];
  renderedPosition(): { x: number; y: number };
}

// Cytoscape draws on a canvas, and keeps its instance on the container.
export function drawnNodes(page: Page) {
  return page.locator(".canvas").evaluate((container) => {
    const nodes = (container as { _cyreg?: { cy: { nodes(): Drawn[] } } })._cyreg?.cy.nodes() ?? [];
    return Array.from(nodes, (node) => ({ label: node.data("label"), classes: node.classes(), position: node.renderedPosition() }));
  });
}

export async function drawnAs(page: Page, className: string) {
  return (await drawnNodes(page)).filter((node) => node.classes.includes(className)).map((node) => node.label).sort();
}
