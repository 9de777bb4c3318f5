// Cytoscape wakes up at every frame for as long as it lives, and draws through bitmaps that it refines meanwhile.
// Our drawings are small and are often replaced, so they are drawn directly, and when something has changed.
// It has no option for either. The members that are used here are not documented: check them at an upgrade.
import cytoscape from "/pkg/cytoscape.js";
import { soon } from "../browser.js";

/**
 * @typedef {object} Renderer
 * @property {() => void} startRenderLoop
 * @property {() => void} redraw
 * @property {() => void} onUpdateEleCalcs Its callers keep bitmaps current.
 * @property {(context: CanvasRenderingContext2D, elements: unknown) => void} drawLayeredElements
 * @property {(context: CanvasRenderingContext2D, elements: unknown) => void} drawElements
 * @property {() => void} flushRenderedStyleQueue
 * @property {() => void} render
 * @property {boolean} destroyed
 */

/**
 * @typedef {{ parse: (name: string, value: unknown, overridesRules: boolean) => unknown }} Sheet
 * @typedef {{ _private: { style: Record<string, unknown>, styleDirty: boolean }, dirtyBoundingBoxCache: () => void }} Styled
 */

/** @type {WeakSet<Renderer>} */
const outdated = new WeakSet();

export function drawOnDemand() {
  const extension = /** @type {(type: string, name: string) => unknown} */ (cytoscape)("renderer", "canvas");
  const renderer = /** @type {{ prototype: Renderer }} */ (extension).prototype;
  renderer.startRenderLoop = () => {};
  renderer.onUpdateEleCalcs = () => {};
  renderer.drawLayeredElements = renderer.drawElements;
  renderer.redraw = function () {
    if (outdated.has(this)) return;
    outdated.add(this);
    soon(() => {
      outdated.delete(this);
      if (this.destroyed) return;
      this.flushRenderedStyleQueue();
      this.render();
    });
  };
}

/**
 * Does what `element.style(geometry)` would, without working out the rest of the element's style again.
 * That takes longer than drawing, and one new node gives most edges another course.
 * @param {cytoscape.SingularElementReturnValue} element
 * @param {Record<string, unknown>} geometry
 */
export function setGeometry(element, geometry) {
  const sheet = /** @type {Sheet} */ (/** @type {unknown} */ (element.cy().style()));
  const styled = /** @type {Styled} */ (/** @type {unknown} */ (element));
  for (const [name, value] of Object.entries(geometry)) styled._private.style[name] = sheet.parse(name, value, true);
  styled.dirtyBoundingBoxCache();
}

/**
 * Does what `elements.restore()` would, without working out the style again of those that have one.
 * @param {cytoscape.CollectionReturnValue} elements
 */
export function restoreStyled(elements) {
  const states = elements.map((it) => /** @type {Styled} */ (/** @type {unknown} */ (it))._private);
  const styled = states.filter((it) => !it.styleDirty);
  elements.restore();
  for (const state of styled) state.styleDirty = false;
}
