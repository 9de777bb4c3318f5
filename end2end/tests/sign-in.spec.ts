import { expect, type Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { expectAccessible, test as base, type Sightline } from "./server.ts";

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return String(port);
}

const test = base.extend<{ team: Sightline }>({
  team: async ({ sightline }, use) => {
    sightline.link.port = await freePort();
    const provider = spawn("node", [join(import.meta.dirname, "provider.mjs"), `${sightline.link.origin}/auth/callback`], { stdio: ["ignore", "pipe", "ignore"] });
    const [issuer] = await once(provider.stdout, "data");
    Object.assign(sightline.env, {
      SIGHTLINE_OIDC_ISSUER: String(issuer),
      SIGHTLINE_OIDC_CLIENT: "sightline",
      SIGHTLINE_OIDC_SECRET: "a made-up secret",
      SIGHTLINE_OIDC_ROLES: "lead@example.com = admin; group:shop-team = reviewer in shop",
      SIGHTLINE_LOG: "error",
    });
    sightline.expectedFailures.push(/^401 /);
    await sightline.start("serve", "--team");
    await use(sightline);
    provider.kill();
  },
});

async function leaveForProvider(page: Page, url: string) {
  await page.context().clearCookies();
  await page.goto(url);
  await page.getByRole("link", { name: "Sign in with 127.0.0.1" }).click();
  await expect(page.getByLabel("Who")).toBeVisible();
}

async function answerAs(page: Page, who: string) {
  await page.getByLabel("Who").fill(who);
  await page.getByRole("button", { name: "Go on" }).click();
}

async function cookieNamed(page: Page, name: RegExp) {
  return (await page.context().cookies()).filter((cookie) => name.test(cookie.name))[0];
}

test("people sign in through a provider, get their roles, and are signed out", async ({ page, team }) => {
  const { origin } = team.link;
  await page.goto(origin);
  await expectAccessible(page);
  await leaveForProvider(page, `${origin}/settings?from=a%3Bb`);
  await answerAs(page, "lead");
  await expect(page.getByRole("main")).toContainText("signed in as lead@example.com, with the role admin");
  await expect(page).toHaveURL(`${origin}/settings?from=a%3Bb`);
  await expect(page.locator("[data-hydrated]")).toBeVisible();
  await page.getByLabel("Name", { exact: true }).fill("laptop");
  await page.getByLabel("Repositories").fill("shpo");
  await page.getByRole("button", { name: "Make token" }).click();
  await expect(page.getByRole("row", { name: "shpo (not known here yet)" })).toBeVisible();
  await expect(page.getByRole("row", { name: "lead@example.com made token laptop (viewer, shpo)" })).toBeVisible();

  const { value: secret } = await cookieNamed(page, /^sightline-\d+$/);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in", exact: true })).toBeVisible();
  expect((await fetch(`${origin}/api/about`, { headers: { Authorization: `Bearer ${secret}` } })).status).toBe(401);

  await leaveForProvider(page, `${origin}//elsewhere.invalid/`);
  await answerAs(page, "member");
  await expect(page.locator("[data-hydrated]")).toBeVisible();
  await expect(page).toHaveURL(`${origin}/`);
  const event = { session_id: "own", tool_name: "look", cwd: "/work/shop" };
  await page.request.post(`${origin}/api/events`, { data: event, headers: { Origin: origin } });
  await page.goto(`${origin}/sessions/own`);
  await expect(page.locator(".task")).toContainText(/shop.*member@example.com/);
  await expect(page.locator("[data-revision]")).toBeVisible();
  expect((await page.request.get(`${origin}/api/tokens`)).status()).toBe(403);
  team.run("token", "revoke", "member@example.com");
  await expect(page.getByRole("alert")).toContainText("Your sign-in has ended", { timeout: 15_000 });
  expect(team.run("audit")).toContain("owner\tended sign-in\tmember@example.com");
});

test("a wrong, expired or replayed sign-in is refused with a message", async ({ page, team }) => {
  const { origin } = team.link;
  const refusal = page.getByRole("alert");
  await page.goto(`${origin}/live?token=wrong&x=1`);
  await expect(refusal).toContainText("That token is wrong");
  await expect(page).toHaveURL(`${origin}/live?x=1`);

  for (const [who, words] of [["pretender", "owner (pretender) has no role here"], ["", "the provider said `access_denied`"]]) {
    await leaveForProvider(page, origin);
    await answerAs(page, who);
    await expect(refusal).toContainText(words);
  }

  // The cookie holds the state, the nonce, the verifier, and when the attempt began.
  const changes = [[0, "other", "not for this browser's latest attempt"], [1, "other", "ID token is not valid"], [2, "x".repeat(43), "did not take the code"], [3, "1", "has expired"]] as const;
  for (const [part, value, words] of changes) {
    await leaveForProvider(page, origin);
    const attempt = await cookieNamed(page, /-attempt$/);
    await page.context().addCookies([{ ...attempt, value: attempt.value.split("|").with(part, value).join("|") }]);
    await answerAs(page, "lead");
    await expect(refusal).toContainText(words);
  }

  await leaveForProvider(page, origin);
  const attempt = await cookieNamed(page, /-attempt$/);
  const returned = page.waitForRequest(/auth\/callback/);
  await answerAs(page, "lead");
  await expect(page.locator("[data-hydrated]")).toBeVisible();
  const callback = (await returned).url();
  await page.context().clearCookies();
  await page.goto(callback);
  await expect(refusal).toContainText("has been used");
  await page.context().addCookies([attempt]);
  await page.goto(callback);
  await expect(refusal).toContainText("did not take the code");
  expect((await page.request.get(`${origin}/api/about`)).status()).toBe(401);
});
