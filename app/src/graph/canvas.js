// Shows a drawing in Cytoscape. Positions come with the drawing; colours from the style sheet.
import cytoscape from "/pkg/cytoscape.js";
import { restoreStyled, setGeometry } from "./renderer.js";

/**
 * @typedef {{ text: string, href: string }} Action
 * @typedef {{ id: string, label: string, title: string, href: string, parent: string | null, x: number, y: number, width: number, classes: string[], actions: Action[] }} DrawnNode
 * @typedef {{ from: string, to: string, label: string, title: string, href: string, classes: string[], ports: [number, number] }} DrawnEdge
 * @typedef {cytoscape.ElementDefinition & { geometry: Record<string, unknown> }} Wanted
 * @typedef {{ left: number, right: number, top: number, bottom: number }} Extent
 */

const MAX_FIT_ZOOM = 1.1;
/** Below this the labels cannot be read, so a large drawing is shown in part unless all of it is asked for. */
const MIN_READABLE_ZOOM = 0.75;
const MARGIN = 20;
const NODE_HEIGHT = 30;
const BOX_PADDING = 8;
/** How much of the gap between two columns an edge crosses before it turns. */
const LEVEL_SHARE = 0.3;
/** A file's name stands above its box. */
const TITLE_HEIGHT = 18;
/** How far an edge within one column swings out, at the least and at the most. */
const SWING = { least: 34, most: 84 };
const MAX_SPARES = 500;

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
      shape: "round-rectangle", height: NODE_HEIGHT, label: "data(label)",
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
    "node.pointed": { "underlay-color": token("pointed"), "underlay-opacity": 0.75, "underlay-padding": 5 },
    ".file": {
      "text-valign": "top", "text-margin-y": -3, "font-family": token("sans"), "font-size": 11, color: token("muted"),
      "background-color": token("box"), "border-width": 1, "border-color": token("line"), events: "no",
      "z-index-compare": "manual",
    },
    edge: {
      width: 1.3, "curve-style": "bezier", "z-index": 1,
      ...stroke("edge"), "target-arrow-shape": "triangle", "arrow-scale": 0.8, label: "data(label)", "font-size": 11, color: token("muted"),
      "text-background-color": token("canvas"), "text-background-opacity": 1,
    },
    "edge.steered": { "curve-style": "unbundled-bezier", "edge-distances": "endpoints" },
    "edge.aside": { "line-style": "dotted" },
    "edge.route": { width: 2.2, ...stroke("edited") },
    "edge.new": { width: 2, ...stroke("green"), "z-index": 2 },
    "edge.gone": { ...stroke("amber"), "line-style": "dashed", "target-arrow-shape": "tee" },
    "edge.unchecked": { width: 1.8, ...stroke("amber"), "z-index": 3 },
    "edge.missed": { width: 1.8, ...stroke("red"), "z-index": 3 },
    "edge.guess": { "line-style": "dashed", opacity: 0.6 },
    "edge.marked": { width: 3, color: token("amber"), "font-size": 15 },
    "edge.lit, edge.hovered": { width: 3, "z-index": 4 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style: /** @type {cytoscape.Css.Node} */ (style) }));
}

/**
 * The course of an edge, as Cytoscape wants it: each control point by how far along the straight line it is, and how far off.
 * Each edge is a curve between ports of its own, so no two share a stretch.
 * @param {DrawnEdge} edge
 * @param {DrawnNode} from
 * @param {DrawnNode} to
 */
function course({ classes, ports: [startPort, endPort] }, from, to) {
  /** @type {(start: string, end: string, weights: number[], distances: number[]) => Record<string, unknown>} */
  const curve = (start, end, weights, distances) =>
    ({ "source-endpoint": start, "target-endpoint": end, "control-point-weights": weights, "control-point-distances": distances });
  if (classes.includes("sideways")) {
    const rise = from.y - to.y;
    return curve("50% 0%", "50% 0%", [0.5], [Math.sign(rise) * Math.min(SWING.least + Math.abs(rise) / 6, SWING.most)]);
  }
  const across = to.x - to.width / 2 - (from.x + from.width / 2);
  const down = to.y + endPort - (from.y + startPort);
  const length = Math.hypot(across, down);
  // It leaves and arrives level: each control point is level with its end.
  const weight = (LEVEL_SHARE * across * across) / (length * length);
  const distance = (LEVEL_SHARE * across * down) / length;
  return curve(`50% ${startPort}px`, `-50% ${endPort}px`, [weight, 1 - weight], [-distance, distance]);
}

/**
 * @param {{ x: number, y: number, width: number }[]} nodes
 * @returns {Extent}
 */
function extentOf(nodes) {
  return {
    left: Math.min(...nodes.map(({ x, width }) => x - width / 2)) - BOX_PADDING,
    right: Math.max(...nodes.map(({ x, width }) => x + width / 2)) + BOX_PADDING,
    top: Math.min(...nodes.map(({ y }) => y)) - NODE_HEIGHT / 2 - BOX_PADDING,
    bottom: Math.max(...nodes.map(({ y }) => y)) + NODE_HEIGHT / 2 + BOX_PADDING,
  };
}

/**
 * Cytoscape would have to style and measure every element to say it.
 * @param {{ nodes: DrawnNode[], edges: DrawnEdge[] }} drawing
 * @returns {Extent}
 */
function extentOfDrawing({ nodes, edges }) {
  const { top, right, ...others } = extentOf(nodes.filter(({ classes }) => !classes.includes("file")));
  const swingsOut = edges.some(({ classes }) => classes.includes("sideways"));
  return { ...others, top: top - TITLE_HEIGHT, right: swingsOut ? right + SWING.most / 2 : right };
}

const edgeId = (/** @type {DrawnEdge} */ { from, to }) => `${from}>${to}`;
const isNode = (/** @type {cytoscape.ElementDefinition} */ { position }) => position !== undefined;
const differ = (/** @type {unknown} */ one, /** @type {unknown} */ other) => JSON.stringify(one) !== JSON.stringify(other);

/**
 * Only what is drawn: a link changes with every step, and must not make Cytoscape style its node again.
 * @param {{ nodes: DrawnNode[], edges: DrawnEdge[] }} drawing
 * @returns {Wanted[]}
 */
function elements(drawing) {
  const byId = new Map(drawing.nodes.map((node) => [node.id, node]));
  const nodes = drawing.nodes.map(({ id, label, classes, x, y, width }) => {
    const inside = drawing.nodes.filter(({ parent }) => parent === id);
    if (inside.length === 0) return { data: { id, label }, classes, position: { x, y }, geometry: { width } };
    // A file's box is a plain node. With any compound node in a graph, Cytoscape is much slower to style all of them.
    const { left, right, top, bottom } = extentOf(inside);
    const position = { x: (left + right) / 2, y: (top + bottom) / 2 };
    return { data: { id, label }, classes, position, geometry: { width: right - left, height: bottom - top } };
  });
  const edges = drawing.edges.flatMap((edge) => {
    const from = byId.get(edge.from);
    const to = byId.get(edge.to);
    if (!from || !to) return [];
    const data = { id: edgeId(edge), source: from.id, target: to.id, label: edge.label };
    if (edge.classes.includes("free")) return [{ data, classes: edge.classes, geometry: {} }];
    return [{ data, classes: [...edge.classes, "steered"], geometry: course(edge, from, to) }];
  });
  return [...nodes, ...edges];
}

class Drawn {
  /** @type {Map<string, { title: string, href: string, actions?: Action[] }>} */
  facts = new Map();
  /** @type {string[]} */
  lit = [];
  /**
   * Elements of earlier drawings, oldest first. One that comes back keeps its style.
   * @type {Map<string, cytoscape.SingularElementReturnValue>}
   */
  spares = new Map();
  /**
   * What each element was last given. Cytoscape would style it again if this were kept in its scratch data.
   * @type {WeakMap<cytoscape.Singular, Wanted>}
   */
  given = new WeakMap();
  /** @type {Extent | undefined} */
  extent;

  /**
   * @param {HTMLElement} container
   * @param {(href: string) => void} onTap
   * @param {(id: string) => void} onPoint Takes "" when the pointer leaves a node.
   */
  constructor(container, onTap, onPoint) {
    this.container = container;
    this.graph = cytoscape({ container, style: styles(container), minZoom: 0.15, maxZoom: 2.5, autounselectify: true, autoungrabify: true, boxSelectionEnabled: false });
    this.actions = Object.assign(document.createElement("p"), { className: "buttons actions" });
    container.after(this.actions);
    this.graph.on("tap", "node, edge", ({ target }) => {
      const href = this.facts.get(target.id())?.href;
      if (href) onTap(href);
    });
    this.graph.on("viewport tap", () => this.actions.replaceChildren());
    this.graph.on("mouseover mouseout", "node, edge", ({ type, target }) => {
      const isOver = type === "mouseover";
      const facts = isOver ? this.facts.get(target.id()) : undefined;
      container.title = facts?.title ?? "";
      container.style.cursor = facts?.href ? "pointer" : "";
      if (target.isNode()) onPoint(isOver ? target.id() : "");
      (target.isNode() ? target.connectedEdges() : target).toggleClass("hovered", isOver);
      if (isOver && target.isNode()) this.offerActions(target);
    });
    // When its pane is resized, what was in the middle stays there.
    let middle = this.middle();
    this.graph.on("resize", () => {
      const before = middle;
      middle = this.middle();
      this.graph.panBy({ x: middle.x - before.x, y: middle.y - before.y });
    });
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = () => {
      this.spares.clear();
      this.graph.style(styles(container));
    };
  }

  middle() {
    return { x: this.graph.width() / 2, y: this.graph.height() / 2 };
  }

  /** @param {cytoscape.NodeSingular} node */
  offerActions(node) {
    const link = (/** @type {Action} */ { text, href }) => Object.assign(document.createElement("a"), { className: "button", textContent: text, href });
    const { x2, y1 } = node.renderedBoundingBox();
    this.actions.replaceChildren(...(this.facts.get(node.id())?.actions ?? []).map(link));
    Object.assign(this.actions.style, { left: `${x2}px`, top: `${y1}px` });
  }

  /**
   * Patches by id, so that what stays is not redrawn.
   * @param {string} drawing
   * @param {boolean} refit
   */
  show(drawing, refit) {
    /** @type {{ nodes: DrawnNode[], edges: DrawnEdge[] }} */
    const { nodes, edges } = JSON.parse(drawing);
    this.facts = new Map([...nodes, ...edges].map((it) => ["id" in it ? it.id : edgeId(it), it]));
    const wanted = elements({ nodes, edges });
    this.extent = nodes.length > 0 ? extentOfDrawing({ nodes, edges }) : undefined;
    const wantedIds = new Set(wanted.map(({ data }) => data.id));
    this.putAway(this.graph.elements().filter((it) => !wantedIds.has(it.id())));
    this.bringIn(this.missingOf(wanted));
    this.graph.batch(() => {
      wanted.forEach((it) => this.patch(it));
      this.light(this.lit);
    });
    this.actions.replaceChildren();
    if (refit) this.fit(MIN_READABLE_ZOOM);
  }

  /**
   * Styles and measures what a drawing would add, and keeps it among the spares.
   * @param {string} drawing
   */
  prepare(drawing) {
    const shown = this.graph.elements();
    const missing = this.missingOf(elements(JSON.parse(drawing)));
    this.bringIn(missing);
    missing.forEach((it) => this.patch(it));
    const added = this.graph.elements().difference(shown);
    added.nodes().boundingBox();
    this.putAway(added);
  }

  /** @param {Wanted[]} wanted */
  missingOf(wanted) {
    return wanted.filter(({ data }) => !this.graph.hasElementWithId(data.id ?? ""));
  }

  /** @param {cytoscape.CollectionReturnValue} unwanted */
  putAway(unwanted) {
    unwanted.filter((it) => it.hasClass("hovered")).removeClass("hovered");
    unwanted.remove().forEach((it) => void this.spares.set(it.id(), it));
    for (const id of this.spares.keys()) {
      if (this.spares.size <= MAX_SPARES) break;
      this.spares.delete(id);
    }
  }

  /**
   * An edge needs its nodes to be there.
   * @param {cytoscape.ElementDefinition[]} missing
   */
  bringIn(missing) {
    for (const group of [missing.filter(isNode), missing.filter((it) => !isNode(it))]) {
      const returning = this.graph.collection();
      const unknown = [];
      for (const element of group) {
        const spare = this.spares.get(element.data.id ?? "");
        this.spares.delete(element.data.id ?? "");
        if (spare) returning.merge(spare);
        else unknown.push({ ...element, data: { ...element.data } });
      }
      restoreStyled(returning);
      this.graph.add(unknown);
    }
  }

  /**
   * Styling is the slow part, and a node that has merely moved needs none.
   * @param {Wanted} element
   */
  patch(element) {
    const known = this.graph.getElementById(element.data.id ?? "");
    const before = this.given.get(known) ?? { ...element, geometry: {} };
    this.given.set(known, element);
    if (before.data.label !== element.data.label) known.data("label", element.data.label);
    if (differ(before.classes, element.classes)) known.classes(element.classes ?? []);
    if (differ(before.geometry, element.geometry)) {
      if (Object.keys(element.geometry).length === 0) known.removeStyle();
      else setGeometry(known, element.geometry);
    }
    if (!element.position) return;
    const { x, y } = known.position();
    if (element.position.x !== x || element.position.y !== y) known.position(element.position);
  }

  /** @param {string[]} ids */
  light(ids) {
    this.lit = ids;
    // Cytoscape styles a node again even when it is told to drop a class that it does not have.
    this.graph.nodes().filter((node) => node.hasClass("pointed") !== ids.includes(node.id())).toggleClass("pointed");
  }

  /** @param {number} leastZoom */
  fit(leastZoom) {
    if (!this.extent) return;
    const { left, right, top, bottom } = this.extent;
    const [width, height] = [this.graph.width() - 2 * MARGIN, this.graph.height() - 2 * MARGIN];
    const zoom = Math.max(Math.min(width / (right - left), height / (bottom - top), MAX_FIT_ZOOM), leastZoom);
    // What does not fit is cut at the ends that are farthest from the selection, which stands at the origin.
    const middle = (/** @type {number} */ low, /** @type {number} */ high, /** @type {number} */ room) =>
      high - low <= room ? (low + high) / 2 : Math.min(Math.max(0, low + room / 2), high - room / 2);
    const pan = { x: MARGIN + width / 2 - zoom * middle(left, right, width / zoom), y: MARGIN + height / 2 - zoom * middle(top, bottom, height / zoom) };
    // Setting the same viewport would still draw it all again.
    const { x, y } = this.graph.pan();
    if (zoom !== this.graph.zoom() || pan.x !== x || pan.y !== y) this.graph.viewport({ zoom, pan });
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
   * @param {(id: string) => void} onPoint Takes "" when the pointer leaves a node.
   */
  constructor(container, onTap, onPoint) {
    /** @type {ResizeObserver} */
    this.sizes = new ResizeObserver(() => {
      if (this.drawn) return void this.drawn.graph.resize();
      if (!container.isConnected || container.clientWidth === 0) return;
      this.drawn = new Drawn(container, onTap, onPoint);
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

  /** @param {string} drawing */
  prepare(drawing) {
    this.drawn?.prepare(drawing);
  }

  /** @param {string[]} ids */
  light(ids) {
    this.drawn?.light(ids);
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
