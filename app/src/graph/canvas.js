// The one module that talks to Cytoscape. Positions come from the server; colours from the style sheet.
import cytoscape from "/pkg/cytoscape.js";

/**
 * @typedef {{ text: string, href: string }} Action
 * @typedef {{ id: string, parent: string | null, x: number, y: number, width: number, classes: string[], actions: Action[] }} DrawnNode
 * @typedef {{ from: string, to: string, label: string, title: string, href: string, classes: string[] }} DrawnEdge
 */

const MAX_FIT_ZOOM = 1.1;
/** Below this the labels cannot be read, so a large drawing is shown in part unless all of it is asked for. */
const MIN_READABLE_ZOOM = 0.75;
const MARGIN = 20;

/** @param {HTMLElement} container */
function tokens(container) {
  return (/** @type {string} */ name) => getComputedStyle(container).getPropertyValue(`--${name}`).trim();
}

/**
 * @param {HTMLElement} container
 * @returns {cytoscape.StylesheetJson}
 */
function styles(container) {
  const token = tokens(container);
  const stroke = (/** @type {string} */ name) => ({ "line-color": token(name), "target-arrow-color": token(name) });
  const rules = {
    node: {
      shape: "round-rectangle", width: "data(width)", height: 30, label: "data(label)",
      "text-valign": "center", "font-family": token("mono"), "font-size": 12, color: token("text"),
      "background-color": token("surface"), "border-width": 1.5, "border-color": token("unseen"),
    },
    ".mentioned": { "border-style": "dotted", "border-color": token("read") },
    ".glimpsed": { "border-color": token("read") },
    ".read, .variable": { "border-color": token("read"), "background-color": token("read-soft") },
    ".edited": { "border-color": token("edited"), "background-color": token("edited"), color: token("on-edited") },
    "node.unchecked": { "border-color": token("amber"), "background-color": token("amber-soft"), color: token("amber") },
    "node.missed": { "border-color": token("red"), "background-color": token("red-soft"), color: token("red") },
    ".deleted": { "border-style": "dashed", "border-color": token("edited"), "background-color": token("surface"), color: token("muted") },
    ".partial, .untried": { "border-style": "dashed" },
    ".doubtful": { opacity: 0.55 },
    ".untried": { height: 22, "font-size": 11 },
    ".external, .bundle, .untried": { color: token("muted") },
    ".deadend": { "background-color": token("box"), color: token("muted"), shape: "cut-rectangle" },
    ".condition": { shape: "cut-rectangle", "border-color": token("amber"), "background-color": token("amber-soft") },
    ".action, .change": { shape: "round-tag", height: 24, "background-color": token("box"), "font-size": 11 },
    ".change": { "border-color": token("edited") },
    ".component, .custom": { shape: "barrel", "border-color": token("green"), "background-color": token("green-soft") },
    ".focus, .touched": { "outline-width": 4, "outline-color": token("halo"), "outline-offset": 1 },
    ".file": {
      "text-valign": "top", "text-margin-y": -3, "font-family": token("sans"), "font-size": 11, color: token("muted"),
      "background-color": token("box"), "border-width": 1, "border-color": token("line"), padding: 7, events: "no",
    },
    edge: {
      width: 1.3, "curve-style": "round-taxi", "taxi-direction": "rightward", "taxi-turn": "data(turn)", "taxi-radius": 10,
      ...stroke("edge"), "target-arrow-shape": "triangle", "arrow-scale": 0.8, label: "data(label)", "font-size": 11, color: token("muted"),
      "text-background-color": token("canvas"), "text-background-opacity": 1,
    },
    "edge.sideways": {
      "curve-style": "unbundled-bezier", "source-endpoint": "50% 0%", "target-endpoint": "50% 0%",
      "edge-distances": "endpoints", "control-point-distances": "data(bend)", "control-point-weights": 0.5,
    },
    "edge.free": { "curve-style": "bezier" },
    "edge.aside": { "line-style": "dotted" },
    "edge.route": { width: 2.2, ...stroke("edited") },
    "edge.new": { width: 2, ...stroke("green"), "z-index": 1 },
    "edge.gone": { ...stroke("amber"), "line-style": "dashed", "target-arrow-shape": "tee" },
    "edge.unchecked": { width: 1.8, ...stroke("amber"), "z-index": 2 },
    "edge.missed": { width: 1.8, ...stroke("red"), "z-index": 2 },
    "edge.guess": { "line-style": "dashed", opacity: 0.6 },
    "edge.marked": { width: 3, color: token("amber"), "font-size": 15 },
    "edge.lit, edge.hovered": { width: 3, "z-index": 3 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style: /** @type {cytoscape.Css.Node} */ (style) }));
}

/**
 * @param {{ nodes: DrawnNode[], edges: DrawnEdge[] }} drawing
 * @returns {cytoscape.ElementDefinition[]}
 */
function elements(drawing) {
  const heights = new Map(drawing.nodes.map((node) => [node.id, node.y]));
  const nodes = drawing.nodes.map(({ x, y, classes, parent, ...data }) => ({
    data: { ...data, parent: parent ?? undefined }, position: { x, y }, classes,
  }));
  // Edges into one node share a lane, and each node has its own, so that they can be told apart.
  const lanes = [...new Set(drawing.edges.map((edge) => edge.to))];
  const edges = drawing.edges.map(({ from, to, classes, ...data }) => {
    const rise = (heights.get(from) ?? 0) - (heights.get(to) ?? 0);
    const [turn, bend] = [`${-24 - (lanes.indexOf(to) % 6) * 7}px`, Math.sign(rise) * (34 + Math.min(Math.abs(rise) / 6, 50))];
    return { data: { ...data, id: `${from}>${to}`, source: from, target: to, turn, bend }, classes };
  });
  return [...nodes, ...edges];
}

class Drawn {
  /**
   * @param {HTMLElement} container
   * @param {(href: string) => void} onTap
   */
  constructor(container, onTap) {
    this.container = container;
    this.graph = cytoscape({ container, style: styles(container), minZoom: 0.15, maxZoom: 2.5, autounselectify: true, autoungrabify: true, boxSelectionEnabled: false });
    this.actions = Object.assign(document.createElement("p"), { className: "buttons actions" });
    container.after(this.actions);
    this.graph.on("tap", "node, edge", ({ target }) => target.data("href") && onTap(target.data("href")));
    this.graph.on("viewport tap", () => this.actions.replaceChildren());
    this.graph.on("mouseover mouseout", "node, edge", ({ type, target }) => {
      const isOver = type === "mouseover";
      container.title = isOver ? target.data("title") : "";
      container.style.cursor = isOver && target.data("href") ? "pointer" : "";
      (target.isNode() ? target.connectedEdges() : target).toggleClass("hovered", isOver);
      if (isOver && target.isNode()) this.offerActions(target);
    });
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = () => this.graph.style(styles(container));
  }

  /** @param {cytoscape.NodeSingular} node */
  offerActions(node) {
    const link = (/** @type {Action} */ { text, href }) => Object.assign(document.createElement("a"), { className: "button", textContent: text, href });
    const { x2, y1 } = node.renderedBoundingBox();
    this.actions.replaceChildren(...node.data("actions").map(link));
    Object.assign(this.actions.style, { left: `${x2}px`, top: `${y1}px` });
  }

  /**
   * Patches by id, so that what stays is not redrawn.
   * @param {string} drawing
   * @param {boolean} refit
   */
  show(drawing, refit) {
    const wanted = elements(JSON.parse(drawing));
    const parents = new Map(wanted.map(({ data }) => [data.id, data.parent]));
    this.graph.batch(() => {
      this.graph.elements().filter((it) => !parents.has(it.id()) || parents.get(it.id()) !== it.data("parent")).remove();
      for (const element of wanted) {
        const known = this.graph.getElementById(element.data.id ?? "");
        const definition = JSON.stringify(element);
        if (known.empty()) {
          this.graph.add(element).scratch("_definition", definition);
        } else if (known.scratch("_definition") !== definition) {
          known.scratch("_definition", definition);
          known.data(element.data);
          known.classes(element.classes ?? []);
          if (known.isChildless() && element.position) known.position(element.position);
        }
      }
    });
    this.actions.replaceChildren();
    if (refit) this.fit(MIN_READABLE_ZOOM);
  }

  /** @param {number} leastZoom */
  fit(leastZoom) {
    if (this.graph.nodes().empty()) return;
    const { w, h, x1, x2, y1, y2 } = this.graph.elements().boundingBox();
    const [width, height] = [this.graph.width() - 2 * MARGIN, this.graph.height() - 2 * MARGIN];
    const zoom = Math.max(Math.min(width / w, height / h, MAX_FIT_ZOOM), leastZoom);
    // What does not fit is cut at the ends that are farthest from the selection, which stands at the origin.
    const middle = (/** @type {number} */ low, /** @type {number} */ high, /** @type {number} */ room) =>
      high - low <= room ? (low + high) / 2 : Math.min(Math.max(0, low + room / 2), high - room / 2);
    const pan = { x: MARGIN + width / 2 - zoom * middle(x1, x2, width / zoom), y: MARGIN + height / 2 - zoom * middle(y1, y2, height / zoom) };
    this.graph.viewport({ zoom, pan });
  }

  save() {
    const picture = this.graph.png({ output: "blob", full: true, scale: 2, bg: tokens(this.container)("canvas") });
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(picture), download: "sightline-graph.png" });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  destroy() {
    this.scheme.onchange = null;
    this.actions.remove();
    this.graph.destroy();
  }
}

/** Cytoscape measures its container at once, but after a client-side navigation the page is attached later. */
export class Canvas {
  /** @type {Drawn | undefined} */
  drawn;
  /** @type {string | undefined} */
  waiting;

  /**
   * @param {HTMLElement} container
   * @param {(href: string) => void} onTap
   */
  constructor(container, onTap) {
    /** @type {ResizeObserver} */
    this.sizes = new ResizeObserver(() => {
      if (this.drawn) return void this.drawn.graph.resize();
      if (!container.isConnected || container.clientWidth === 0) return;
      this.drawn = new Drawn(container, onTap);
      if (this.waiting) this.drawn.show(this.waiting, true);
    });
    this.sizes.observe(container);
  }

  /**
   * @param {string} drawing
   * @param {boolean} refit
   */
  show(drawing, refit) {
    if (this.drawn) this.drawn.show(drawing, refit);
    else this.waiting = drawing;
  }

  fit() {
    this.drawn?.fit(0);
  }

  save() {
    this.drawn?.save();
  }

  destroy() {
    this.sizes.disconnect();
    this.drawn?.destroy();
  }
}
