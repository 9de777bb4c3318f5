// Cytoscape wakes up at every frame for as long as it lives, and draws through bitmaps that it refines meanwhile.
// Our drawings are small and are often replaced, so they are drawn directly, and when something has changed.
// It has no option for either. These members of its renderer are not documented: check them at an upgrade.
import cytoscape from "/pkg/cytoscape.js";

/**
 * @typedef {object} Renderer
 * @property {() => void} startRenderLoop
 * @property {() => void} redraw
 * @property {(context: CanvasRenderingContext2D, elements: unknown) => void} drawLayeredElements
 * @property {(context: CanvasRenderingContext2D, elements: unknown) => void} drawElements
 * @property {() => void} flushRenderedStyleQueue
 * @property {() => void} render
 * @property {boolean} destroyed
 */

/** @type {WeakSet<Renderer>} */
const awaitingFrame = new WeakSet();

export function drawOnDemand() {
  const extension = /** @type {(type: string, name: string) => unknown} */ (cytoscape)("renderer", "canvas");
  const renderer = /** @type {{ prototype: Renderer }} */ (extension).prototype;
  renderer.startRenderLoop = () => {};
  renderer.drawLayeredElements = renderer.drawElements;
  renderer.redraw = function () {
    if (awaitingFrame.has(this)) return;
    awaitingFrame.add(this);
    requestAnimationFrame(() => {
      awaitingFrame.delete(this);
      if (this.destroyed) return;
      this.flushRenderedStyleQueue();
      this.render();
    });
  };
}
