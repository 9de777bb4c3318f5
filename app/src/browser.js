// What needs the browser's layout, its permissions or its parser. The pages call it through `browser.rs`.

/** How far ahead of the reader a part of a long page is drawn. */
const AHEAD = "900px 0px";
const PATIENCE_MS = 10_000;
const READING_PAUSE_MS = 120;
const LEAST_PANE = 160;
const KEY_STEP = 24;

/** @type {WeakMap<Element, (state: string) => void>} */
const watchers = new WeakMap();
/** @type {IntersectionObserver | undefined} */
let nearness;
/** The page has scrolled by itself, and the reader has not since. */
let isSteered = false;
/** Gives up the element that was last waited for. */
let stopWaiting = () => {};

/**
 * Acts when the current task has ended, or in the next frame if that comes first. What is done while the page
 * waits for a frame does not hold that frame up.
 * @param {() => void} act
 */
export function soon(act) {
  const run = () => {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
    act();
  };
  const timer = setTimeout(run);
  const frame = requestAnimationFrame(run);
}

/**
 * @param {Element} element
 * @param {(state: string) => void} tell Takes "near" or "far".
 * @returns {() => void} Ends the watch.
 */
export function watchNearness(element, tell) {
  const margins = { rootMargin: AHEAD, scrollMargin: AHEAD };
  nearness ??= new IntersectionObserver((entries) => {
    for (const entry of entries) watchers.get(entry.target)?.(entry.isIntersecting ? "near" : "far");
  }, margins);
  watchers.set(element, tell);
  nearness.observe(element);
  return () => {
    watchers.delete(element);
    nearness?.unobserve(element);
  };
}

/**
 * @param {Element} pane
 * @param {(mark: string) => void} tell Takes the `data-mark` of what is being read, once scrolling has paused.
 * @returns {() => void} Ends the watch.
 */
export function watchReading(pane, tell) {
  const ending = new AbortController();
  const options = { capture: true, passive: true, signal: ending.signal };
  let timer = 0;
  const look = () => {
    const box = pane.getBoundingClientRect();
    const top = Math.max(box.top, 0);
    // The reading line sinks as the end nears, so that the last passages can be reached.
    const rest = pane.scrollHeight - pane.scrollTop - pane.clientHeight;
    const sunk = pane.scrollTop > 0 ? Math.max(0, Math.min(pane.clientHeight * 0.7 - rest, pane.scrollTop)) : 0;
    const marks = [60, 90, 30].map((depth) => document.elementFromPoint(box.left + box.width / 3, top + sunk + depth));
    const mark = marks.map((it) => it?.closest("[data-mark]")?.getAttribute("data-mark")).find(Boolean);
    if (mark && !isSteered) tell(mark);
  };
  const pause = () => {
    clearTimeout(timer);
    timer = window.setTimeout(look, READING_PAUSE_MS);
  };
  document.addEventListener("scroll", pause, options);
  for (const input of ["wheel", "touchstart", "pointerdown", "keydown"]) {
    document.addEventListener(input, () => (isSteered = false), options);
  }
  return () => {
    clearTimeout(timer);
    ending.abort();
  };
}

/**
 * @param {string} selector
 * @param {(element: HTMLElement) => void} act
 */
function whenPresent(selector, act) {
  stopWaiting();
  const attempt = () => {
    const element = document.querySelector(selector);
    if (element instanceof HTMLElement) {
      stopWaiting();
      act(element);
    }
  };
  const observer = new MutationObserver(attempt);
  const timer = setTimeout(() => observer.disconnect(), PATIENCE_MS);
  stopWaiting = () => {
    observer.disconnect();
    clearTimeout(timer);
  };
  observer.observe(document.body, { childList: true, subtree: true });
  attempt();
}

/**
 * Scrolls to an element. One that is not drawn yet will be, once the reader has been taken to its part.
 * @param {string} selector
 * @param {string} part
 */
export function reveal(selector, part) {
  isSteered = true;
  requestAnimationFrame(() => {
    if (!document.querySelector(selector)) document.querySelector(part)?.scrollIntoView();
    whenPresent(selector, (element) => {
      element.scrollIntoView();
      if (!document.activeElement?.matches("input, [role=slider]")) element.focus({ preventScroll: true });
    });
  });
}

/** @param {string} selector */
export function keepInView(selector) {
  const element = document.querySelector(selector);
  // On a narrow screen the whole page would scroll to it.
  if (matchMedia("(min-width: 901px)").matches) element?.scrollIntoView({ block: "nearest" });
}

/** @param {string} selector */
export function isPresent(selector) {
  return document.querySelector(selector) !== null;
}

/** @param {string} selector */
export function focus(selector) {
  whenPresent(selector, (element) => element.focus());
}

/**
 * Moves the focus to the first link of the next row, or of the one before.
 * @param {string} selector
 * @param {number} direction
 */
export function focusRow(selector, direction) {
  const rows = [...document.querySelectorAll(selector)];
  const current = rows.findIndex((row) => row.contains(document.activeElement));
  rows[current < 0 ? 0 : current + direction]?.querySelector("a")?.focus();
}

/**
 * @param {string} selector
 * @returns {boolean} Whether it is there.
 */
export function press(selector) {
  const control = document.querySelector(selector);
  if (control instanceof HTMLElement) control.click();
  return control !== null;
}

/**
 * Makes a handle resize the pane beside it. The width is a CSS variable, and is remembered.
 * @param {HTMLElement} handle Has `data-pane`, the variable's name, and `data-side`, where the pane is.
 */
export function resizeWith(handle) {
  const name = `--${handle.dataset.pane}`;
  const isLeft = handle.dataset.side === "left";
  const pane = isLeft ? handle.previousElementSibling : handle.nextElementSibling;
  const width = () => pane?.getBoundingClientRect().width ?? 0;
  const announce = () => handle.setAttribute("aria-valuenow", String(Math.round((100 * width()) / innerWidth)));
  /** @param {string} value */
  const set = (value) => {
    document.documentElement.style.setProperty(name, value);
    localStorage.setItem(`sightline${name}`, value);
    announce();
  };
  /** @param {number} pixels */
  const move = (pixels) => set(`${Math.max(LEAST_PANE, width() + (isLeft ? pixels : -pixels))}px`);
  document.documentElement.style.setProperty(name, localStorage.getItem(`sightline${name}`));
  handle.addEventListener("focus", announce);
  handle.addEventListener("dblclick", () => set(""));
  handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
  handle.addEventListener("pointermove", (event) => {
    const edge = pane?.getBoundingClientRect()[isLeft ? "right" : "left"] ?? 0;
    if (handle.hasPointerCapture(event.pointerId)) move(event.clientX - edge);
  });
  handle.addEventListener("keydown", (event) => {
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") move(event.key === "ArrowLeft" ? -KEY_STEP : KEY_STEP);
  });
}

/**
 * @param {string} text
 * @returns {Promise<boolean>} False where the page may not use the clipboard, as over plain HTTP.
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    prompt("This page may not use the clipboard. Copy it from here:", text);
    return false;
  }
}

/** @returns {Promise<boolean>} */
export async function mayNotify() {
  return "Notification" in window && (await Notification.requestPermission()) === "granted";
}

/**
 * @param {string} title
 * @param {string} body
 * @param {string} href
 */
export function notify(title, body, href) {
  new Notification(title, { body, tag: href }).addEventListener("click", () => window.open(href));
}

/**
 * A log can claim more tokens than a number holds exactly. Looking at each value is slow, so it is seldom done.
 * @param {string} json
 */
export function parseJson(json) {
  const exactly = (/** @type {string} */ _key, /** @type {unknown} */ value, /** @type {{ source?: string }} */ context = {}) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source ?? "") ? BigInt(context.source ?? "") : value;
  return JSON.parse(json, /\d{16}[,\]}]/.test(json) ? exactly : undefined);
}
