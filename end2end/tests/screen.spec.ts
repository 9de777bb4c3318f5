// What the session screen has to keep: a person's words, their place, and their choice.
import { expect, type Page } from "@playwright/test";
import { drawnAs, drawnNodes, open, test } from "./server.ts";
import { begin, follow, goTo, labels, tap } from "./shop.ts";

function edit(cwd: string, reasoning: string, old_string: string, new_string: string) {
  return { session_id: "s", cwd, timestamp: new Date(), reasoning, tool_name: "edit", input: { path: "cart.py", old_string, new_string } };
}

async function looks(page: Page) {
  return (await drawnNodes(page)).map((node) => JSON.stringify(node)).sort();
}

test("a deep link leads to its view after signing in", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await page.context().clearCookies();
  sightline.expectedFailures.push(/^401 /);
  await page.goto(`${sightline.link.origin}/sessions/s?step=3&find=${encodeURIComponent('"><b>')}`);
  await page.getByLabel("Token").fill(sightline.link.searchParams.get("token") ?? "");
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(details).toHaveAttribute("data-step", "3");
  await expect(page.getByLabel("Find steps")).toHaveValue('"><b>');
});

test("a symbol has its net change and each reason, and can be watched over time", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  await sightline.post(edit(cwd, "It is **wrong** by 2**8.", "return 1", "return 256"));
  await expect(page.locator("#step-6")).toBeVisible();
  await follow(page, "Cart.total");
  await expect(details.locator(".diff").first()).toContainText(/- {4}def total\(self\):.*return 256/s);
  await expect(details.locator("blockquote")).toHaveText(["Add tax to the total.", "The total needs the tax rate.", "It is wrong by 2**8."]);
  await expect(details.locator("blockquote strong")).toHaveText("wrong");
  await page.keyboard.press("j");
  await expect(details).toHaveAttribute("data-step", "1");
  await expect(details.getByRole("heading").first()).toContainText("Cart.total");
  await expect(details.locator(".diff")).toHaveCount(0);

  await open(page, sightline.url("/sessions/s?step=6"));
  await page.getByRole("button", { name: "Play" }).click();
  await expect(details).toHaveAttribute("data-step", "2");
  await open(page, sightline.url("/sessions/s?mode=path"));
  await expect(details.getByRole("listitem").first()).toContainText("changed · step 3");
});

test("a draft outlives a failure and someone else's note, and is kept as typed", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  const other = await page.context().newPage();
  for (const [each, note] of [[page, "2**8 and `**kwargs`"], [other, "Seen."]] as const) {
    await open(each, sightline.url("/sessions/s?step=3"));
    await each.getByText("Add a note").click();
    await each.getByLabel("Note on this step").fill(note);
  }
  await other.getByRole("button", { name: "Add the note" }).click();
  await expect(details.locator(".card")).toContainText("Seen.");
  await expect(page.locator("#step-3")).toContainText("✎");

  sightline.expectedFailures.push(/^net::ERR_/);
  await page.context().setOffline(true);
  await page.getByRole("button", { name: "Add the note" }).click();
  await expect(details).toContainText("cannot be reached");
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Add the note" }).click();
  await expect(details.locator(".card blockquote").last()).toHaveText("2**8 and `**kwargs`");

  await follow(page, "Corrections");
  await page.getByLabel("Find names and notes").fill("KWARGS");
  await page.keyboard.press("Enter");
  await expect(details.locator(".card")).toHaveCount(1);
  await follow(page, "Note on a step");
  await expect(details).toContainText("Step 3");
});

test("every caller of a crowd can be reached", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await goTo(page, "helper");
  await tap(page, /290 more callers/);
  await tap(page, /264 more callers/);
  await expect.poll(() => labels(page)).toContain("use_40");
  await follow(page, "and 270 more");
  await expect(details.getByRole("link", { name: "use_299" })).toBeAttached();
});

test("the timeline has rows after leaving a late step, and a fold around the selection closes", async ({ page, sightline }) => {
  const { cwd } = await begin(page, sightline);
  const run = (seq: number) => ({ session_id: "long", seq, cwd, tool_name: "shell", input: { command: seq > 10 ? `./step-${seq}` : "./same" } });
  await sightline.post(...Array.from({ length: 600 }, (_, index) => run(index + 1)));
  await open(page, sightline.url("/sessions/long?step=500"));
  await expect(page.locator("#step-500")).toBeInViewport();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("heading", { name: "Verdict" })).toBeVisible();
  await expect(page.locator("#step-500")).toBeInViewport();

  await open(page, sightline.url("/sessions/long?step=5"));
  await page.locator(".fold").click();
  await expect(page.locator("#step-5")).toBeHidden();
});

test("a merged name leads to its target", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  await sightline.post(edit(cwd, "Now `grand_total()` needs cents.", "return 1", "return 100"));
  await follow(page, "Corrections · 1");
  await follow(page, "grand_total");
  await expect(details).not.toContainText("Doubtful names");
  await details.getByRole("textbox", { name: "It stands for" }).fill("Cart.total");
  await details.getByRole("button", { name: "Merge" }).click();
  await expect(details.getByRole("heading").first()).toContainText("Cart.total");
});

test("namesakes say where they stand, and each stop and turn of a route can be reached", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const write = (number: number) => ({ tool_name: "write", input: { path: `part_${number}.py`, content: `def fetch():\n    return ${number}\n` } });
  const events = [{ prompt: "Begin with one." }, write(0), { prompt: "Now the others." }, ...Array.from({ length: 20 }, (_, index) => write(index + 1))];
  await sightline.post(...events.map((event, seq) => ({ session_id: "wide", cwd, seq, ...event })));
  await open(page, sightline.url("/sessions/wide"));
  await expect(details.getByRole("listitem").filter({ hasText: "fetch" }).first()).toContainText(/part_\d+\.py/);

  await open(page, sightline.url("/sessions/wide?mode=path"));
  await details.getByText("2 shorter stops").click();
  await expect(details.getByRole("listitem").filter({ hasText: "changed · step" })).toHaveCount(20);
  await details.getByText("Turn 2; choose another").click();
  await follow(page, "1. Begin with one.");
  await expect(details.getByRole("listitem").filter({ hasText: "changed · step" })).toHaveCount(1);
});

test("the whole queue and the whole history can be reached, and a name kept apart says so", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const names = Array.from({ length: 30 }, (_, number) => `missing_name_${number}`);
  await sightline.post(...names.map((name, number) => edit(cwd, `Now \`${name}()\` needs cents.`, `return ${number + 1}`, `return ${number + 2}`)));
  const notes = Array.from({ length: 101 }, (_, number) => ({ kind: "note", symbol: "Cart.total", text: `Note ${number}.` }));
  for (const note of notes) await sightline.send("/api/sessions/s/corrections", note);
  await open(page, sightline.url("/sessions/s?panel=corrections"));
  await expect(details.getByRole("button", { name: "Keep apart" })).toHaveCount(30);
  await expect(details).not.toContainText("Note 0.");
  await follow(page, "1 older");
  await expect(details).toContainText("Note 0.");

  await follow(page, "missing_name_7");
  await expect(details).not.toContainText("Doubtful names");
  await details.getByRole("button", { name: "Keep apart" }).click();
  await expect(details).toContainText("Kept missing_name_7 apart");
  await expect(details.getByRole("button", { name: "Merge" })).toHaveCount(0);
});

test("the inside of a long function says how much of it is drawn", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const body = Array.from({ length: 50 }, (_, number) => `    value_${number + 1} = value_${number} + 1\n`).join("");
  const content = `def long_chain(value_0):\n${body}    return value_50\n`;
  await sightline.post({ session_id: "s", cwd, timestamp: new Date(), tool_name: "write", input: { path: "chain.py", content } });
  await follow(page, "long_chain");
  await follow(page, "Zoom in");
  await expect(details).toContainText(/40 of \d+ nodes are drawn/);
});

test("impact opens over an edge, and stepping keeps what is assumed", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await follow(page, "Cart.total");
  await details.getByRole("link", { name: /broken|never seen/ }).first().click();
  await expect(details.getByRole("heading").first()).toContainText("→");
  await page.keyboard.press("i");
  await expect(details).toContainText(/1 hop away/i);
  await details.getByRole("link", { name: /deleted/i }).click();
  await page.keyboard.press("j");
  await expect(page).toHaveURL(/step=1/);
  await expect(page).toHaveURL(/assume=/);
});

test("the browser steps, filters and follows a live session with no request", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  await expect(page.locator("[data-revision]")).toBeVisible();
  const requests: string[] = [];
  // Chromium asks for the icon whenever the address changes.
  page.on("request", (request) => request.url().endsWith("/icon.svg") || requests.push(request.url()));

  await page.locator("#step-3").click();
  await expect(details.locator(".diff")).toContainText("def total(self, rate)");
  await page.keyboard.press("k");
  await expect(details).toHaveAttribute("data-step", "2");
  await expect.poll(() => drawnAs(page, "edited")).toEqual([]);
  await follow(page, "Actions");
  await follow(page, "Edits");
  await page.getByLabel("Find steps").fill("CART.py");
  await page.keyboard.press("Enter");
  await expect(page.locator(".step .number")).toHaveText(["3"]);
  await sightline.post(edit(cwd, "The tax rate is in cents.", "return 1", "return 100"));
  await expect(page.locator(".step .number")).toHaveText(["3", "6"]);
  expect(requests).toEqual([]);
});

test("a drawing that comes back looks as on a new page, and a page at rest asks for no frame", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await expect(page.locator("[data-revision]")).toBeVisible();
  const pixels = () => page.locator('.canvas [data-id="layer2-node"]').evaluate((it: HTMLCanvasElement) => it.toDataURL());
  const show = async (step: number) => {
    const before = await pixels();
    await page.locator(`#step-${step}`).dispatchEvent("click");
    await expect(details).toHaveAttribute("data-step", String(step));
    await expect.poll(pixels).not.toBe(before);
  };
  await show(3);
  const first = await looks(page);
  await show(1);
  await show(3);
  expect(await looks(page)).toEqual(first);

  await show(1);
  const light = await pixels();
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(pixels).not.toBe(light);
  await show(3);
  const dark = await looks(page);
  expect(dark).not.toEqual(first);
  await page.reload();
  await expect.poll(() => looks(page)).toEqual(dark);

  await expect(page.locator("[data-revision]")).toBeVisible();
  const framesAskedFor = () => page.evaluate(async () => {
    const ask = window.requestAnimationFrame;
    let count = 0;
    window.requestAnimationFrame = (callback) => (count++, ask(callback));
    await new Promise((resolve) => setTimeout(resolve, 200));
    window.requestAnimationFrame = ask;
    return count;
  });
  await expect.poll(framesAskedFor).toBe(0);
});

test("a step that was worked out ahead is as on a new page, with what has come since", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  const read = async (step: number) => {
    await expect(details).toHaveAttribute("data-step", String(step));
    await expect(page.locator("[data-revision]")).toBeVisible();
    await page.waitForTimeout(300);
    return [await details.innerText(), await looks(page)];
  };
  await open(page, sightline.url("/sessions/s?step=3"));
  const fresh = await read(3);
  await open(page, sightline.url("/sessions/s?step=2"));
  await read(2);
  await page.keyboard.press("j");
  expect(await read(3)).toEqual(fresh);

  await page.keyboard.press("k");
  await read(2);
  await page.keyboard.press("k");
  await read(1);
  await page.keyboard.press("j");
  await read(2);
  await sightline.post(edit(cwd, "The tax rate is in cents.", "def total(self, rate)", "def total(self)"));
  await expect(page.locator("#step-6")).toBeVisible();
  await page.keyboard.press("j");
  const updated = await read(3);
  expect(updated).not.toEqual(fresh);
  await open(page, sightline.url("/sessions/s?step=3"));
  expect(await read(3)).toEqual(updated);
});

test("another subject is shown from its top, without the draft or the open folds of the last", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await expect(page.locator("[data-revision]")).toBeVisible();
  await page.setViewportSize({ width: 1200, height: 420 });
  const scrolled = () => details.evaluate((it) => it.scrollTop);
  await page.locator("#step-1").click();
  await details.getByText("Add a note").click();
  await details.getByRole("textbox").fill("About step 1");
  expect(await scrolled()).toBeGreaterThan(0);
  await page.locator("#step-3").click();
  await expect(details).toHaveAttribute("data-step", "3");
  await expect.poll(scrolled).toBe(0);
  await expect(details.locator("textarea")).toHaveValue("");

  await details.evaluate((it) => it.querySelectorAll<HTMLDetailsElement>("details:not(:has(.keys))").forEach((fold) => (fold.open = true)));
  await page.keyboard.press("Escape");
  await expect(details).toContainText("Verdict");
  const openFolds = () => details.locator("details[open] > summary").allInnerTexts();
  const afterStep = await openFolds();
  await open(page, sightline.url("/sessions/s"));
  expect(afterStep).toEqual(await openFolds());
});

test("a pane is resized by pointer or key, and keeps its width", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  const width = async () => Math.round((await details.boundingBox())?.width ?? 0);
  const handle = page.getByRole("separator", { name: "right pane" });
  await handle.hover();
  await page.mouse.down();
  await page.mouse.move(940, 500);
  await page.mouse.up();
  expect(await width()).toBe(500);
  await handle.press("ArrowRight");
  await page.reload();
  await expect.poll(width).toBe(476);
});

test("a step, a node and a caller light each other", async ({ page, sightline }) => {
  const { details } = await begin(page, sightline);
  await expect(page.locator("[data-revision]")).toBeVisible();
  await page.locator("#step-3").hover();
  await expect.poll(() => drawnAs(page, "pointed")).toEqual(["Cart.total"]);
  await expect(details.getByRole("link", { name: "Cart.total", exact: true }).first()).toHaveAttribute("data-lit");

  await follow(page, "Cart.total");
  const caller = details.getByRole("link", { name: "checkout", exact: true }).first();
  await caller.hover();
  await expect.poll(async () => (await drawnAs(page, "pointed")).join()).toMatch(/^\W*checkout$/);
  await expect(page.locator(".step[data-lit] .number")).toHaveText(["2", "4"]);

  const node = (await drawnNodes(page)).find((it) => it.label.endsWith("render"));
  await page.locator(".canvas").hover({ position: node?.position });
  await expect(details.getByRole("link", { name: /render$/ }).first()).toHaveAttribute("data-lit");
  await expect(caller).not.toHaveAttribute("data-lit");
});

test("an open fold and a half-typed name outlive a live update", async ({ page, sightline }) => {
  const { cwd, details } = await begin(page, sightline);
  await details.getByText("Checks run").click();
  await details.getByText("Mark or keep").click();
  await page.getByLabel("Template name").pressSequentially("Add a");
  const failure = { session_id: "s", cwd, timestamp: new Date(), tool_name: "shell", input: { command: "pytest -x" }, output: "1 failed in 0.1s" };
  await sightline.post(edit(cwd, "It needs cents.", "return 1", "return 100"), failure);
  await expect(details.getByRole("link", { name: "pytest -x", exact: true })).toBeVisible();
  await page.keyboard.type(" rate");
  await expect(page.getByLabel("Template name")).toHaveValue("Add a rate");
});
