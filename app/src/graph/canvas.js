// The one module that talks to Cytoscape. Positions come from the server; colours from the style sheet.
import cytoscape from "/pkg/cytoscape.js";

/**
 * @typedef {{ id: string, parent: string | null, x: number, y: number, width: number, classes: string[] }} DrawnNode
 * @typedef {{ from: string, to: string, title: string, classes: string[] }} DrawnEdge
 */

const MAX_FIT_ZOOM = 1.1;
const MARGIN = { x: 24, y: 56 };

/**
 * @param {HTMLElement} container
 * @returns {cytoscape.StylesheetJson}
 */
function styles(container) {
  const token = (/** @type {string} */ name) => getComputedStyle(container).getPropertyValue(`--${name}`).trim();
  const rules = {
    node: {
      shape: "round-rectangle", width: "data(width)", height: 30, label: "data(label)",
      "text-valign": "center", "font-family": token("mono"), "font-size": 12, color: token("text"),
      "background-color": token("surface"), "border-width": 1.5, "border-color": token("unseen"),
    },
    ".mentioned": { "border-style": "dotted", "border-color": token("read") },
    ".glimpsed": { "border-color": token("read") },
    ".read": { "border-color": token("read"), "background-color": token("read-soft") },
    ".edited": { "border-color": token("edited"), "background-color": token("edited"), color: token("on-edited") },
    "node.missed": { "border-color": token("red"), "background-color": token("red-soft"), color: token("red") },
    ".deleted": { "border-style": "dashed", "border-color": token("edited"), "background-color": token("surface"), color: token("muted") },
    ".partial": { "border-style": "dashed" },
    ".external, .bundle": { color: token("muted") },
    ".focus, .touched": { "outline-width": 4, "outline-color": token("halo"), "outline-offset": 1 },
    ".file": {
      "text-valign": "top", "text-margin-y": -3, "font-family": token("sans"), "font-size": 11, color: token("muted"),
      "background-color": token("box"), "border-width": 1, "border-color": token("line"), padding: 7, events: "no",
    },
    edge: {
      width: 1.3, "curve-style": "round-taxi", "taxi-direction": "rightward", "taxi-turn": "data(turn)", "taxi-radius": 10,
      "line-color": token("edge"), "target-arrow-color": token("edge"), "target-arrow-shape": "triangle", "arrow-scale": 0.8,
    },
    "edge.sideways": {
      "curve-style": "unbundled-bezier", "source-endpoint": "50% 0%", "target-endpoint": "50% 0%",
      "edge-distances": "endpoints", "control-point-distances": "data(bend)", "control-point-weights": 0.5,
    },
    "edge.new": { "line-color": token("green"), "target-arrow-color": token("green"), "z-index": 1 },
    "edge.missed": { width: 1.8, "line-color": token("red"), "target-arrow-color": token("red"), "z-index": 2 },
    "edge.guess": { "line-style": "dashed", opacity: 0.6 },
    "edge.lit": { width: 2.6, "z-index": 3 },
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
    data: { ...data, parent: parent ?? undefined, width: data.width || 1 }, position: { x, y }, classes,
  }));
  // Edges into one node share a lane, and each node has its own, so that they can be told apart.
  const lanes = [...new Set(drawing.edges.map((edge) => edge.to))];
  const edges = drawing.edges.map(({ from, to, title, classes }) => {
    const rise = (heights.get(from) ?? 0) - (heights.get(to) ?? 0);
    const [turn, bend] = [`${-24 - (lanes.indexOf(to) % 6) * 7}px`, Math.sign(rise) * (34 + Math.min(Math.abs(rise) / 6, 50))];
    return { data: { id: `${from}>${to}`, source: from, target: to, title, turn, bend }, classes };
  });
  return [...nodes, ...edges];
}

class Drawn {
  /**
   * @param {HTMLElement} container
   * @param {(id: string) => void} onTap
   */
  constructor(container, onTap) {
    this.graph = cytoscape({ container, style: styles(container), minZoom: 0.2, maxZoom: 2.5, autounselectify: true, autoungrabify: true, boxSelectionEnabled: false });
    this.graph.on("tap", "node", (event) => onTap(event.target.id()));
    this.graph.on("mouseover mouseout", "node, edge", ({ type, target }) => {
      const isOver = type === "mouseover";
      container.title = isOver ? target.data("title") : "";
      container.style.cursor = isOver && target.isNode() ? "pointer" : "";
      (target.isNode() ? target.connectedEdges() : target).toggleClass("lit", isOver);
    });
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = () => this.graph.style(styles(container));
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
        if (known.empty()) {
          this.graph.add(element);
          continue;
        }
        known.data(element.data);
        known.classes(element.classes ?? []);
        if (known.isChildless() && element.position) known.position(element.position);
      }
    });
    if (refit) this.fit();
  }

  fit() {
    if (this.graph.nodes().empty()) return;
    const { w, h } = this.graph.resize().elements().boundingBox();
    this.graph.zoom(Math.min((this.graph.width() - 2 * MARGIN.x) / w, (this.graph.height() - 2 * MARGIN.y) / h, MAX_FIT_ZOOM));
    this.graph.center();
  }

  destroy() {
    this.scheme.onchange = null;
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
   * @param {(id: string) => void} onTap
   */
  constructor(container, onTap) {
    /** @type {ResizeObserver} */
    this.arrival = new ResizeObserver(() => {
      if (!container.isConnected || container.clientWidth === 0) return;
      this.arrival.disconnect();
      this.drawn = new Drawn(container, onTap);
      if (this.waiting) this.drawn.show(this.waiting, true);
    });
    this.arrival.observe(container);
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
    this.drawn?.fit();
  }

  destroy() {
    this.arrival.disconnect();
    this.drawn?.destroy();
  }
}
