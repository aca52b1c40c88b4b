// One side's graph. Only what is in view is in the document, so size costs no time in panning.

import { Camera } from "./camera.js";
import { attributeAt, fill, find, html, svg } from "./dom.js";
import { Drawing } from "./drawing.js";
import { nodeBox } from "./node_box.js";
import { Overview } from "./overview.js";

/** @import { Look } from "./colouring.js" */
/** @import { GraphNode, Side } from "./data.js" */

/** Text is left out below the first scale, and a node is shown at no less than the second. */
const SMALLEST_TEXT_SCALE = 0.35;
const READING_SCALE = 0.8;
const ZOOM_STEP = 1.4;
const PAN_PIXELS = 80;

/** @type {Record<string, {x: number, y: number}>} */
const ARROWS = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

export class Pane {
  /** @type {Drawing[]} */
  #drawings = [];
  /** @type {Map<number, SVGElement>} */
  #boxes = new Map();
  #has_text = true;
  #scope = 0;
  /** @type {(node: GraphNode) => Look} */
  #lookOf = () => ({ tone: "plain", label: "" });
  /** @type {Set<number> | undefined} */
  #found;
  /** @type {number[]} */
  #marked = [];

  #edges = svg("path", { class: "edges" });
  #marked_edges = svg("path", { class: "edges marked" });
  #nodes = svg("g");
  #view = svg("g", {}, [this.#edges, this.#marked_edges, this.#nodes]);

  /**
   * @param {Element} element
   * @param {Side} side
   * @param {(index: number) => void} onSelect
   */
  constructor(element, side, onSelect) {
    this.side = side;
    this.onSelect = onSelect;
    this.canvas = find(element, ".canvas", SVGSVGElement);
    this.canvas.append(this.#view);
    this.camera = new Camera(this.canvas, () => this.#render());
    this.overview = new Overview(find(element, ".overview", SVGSVGElement), this.camera);
    this.chooser = find(element, "select", HTMLSelectElement);
    fill(
      this.chooser,
      {},
      side.scopes.map(({ label }) => html("option", {}, [label])),
    );
    this.chooser.hidden = side.scopes.length === 1;
    this.chooser.addEventListener("change", () => this.open(this.chooser.selectedIndex));
    this.canvas.addEventListener("click", (event) => {
      const index = attributeAt(event, "data-index");
      if (index !== undefined && !this.camera.has_dragged) onSelect(Number(index));
    });
    this.canvas.addEventListener("dblclick", () => this.#obey("Enter"));
    this.canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.#obey(event.key, event.shiftKey)) event.preventDefault();
    });
    element.addEventListener("click", (event) => this.#obey(attributeAt(event, "data-key") ?? ""));
    this.open(0);
  }

  get #drawing() {
    this.#drawings[this.#scope] ??= new Drawing(this.side.nodes, this.#scope);
    return this.#drawings[this.#scope];
  }

  /**
   * Shows the top of the main graph or of a subgraph.
   * @param {number} scope
   */
  open(scope) {
    this.#scope = this.chooser.selectedIndex = scope;
    const { bounds, members } = this.#drawing;
    this.camera.bounds = bounds;
    this.#redraw();
    const x = members.length > 0 ? this.#drawing.centre(members[0]).x : 0;
    const scale = Math.min(Math.max(this.camera.widthScale, READING_SCALE), 1);
    this.camera.lookAt({ x, y: bounds.top }, scale);
  }

  /**
   * @param {(node: GraphNode) => Look} lookOf
   * @param {Set<number> | undefined} found During a search, what it found.
   */
  paint(lookOf, found) {
    this.#lookOf = lookOf;
    this.#found = found;
    this.#redraw();
  }

  /** @param {number[]} indices */
  mark(indices) {
    this.#marked = indices;
    this.#render();
  }

  /**
   * Brings a node into view.
   * @param {number} index
   * @param {boolean} may_stay Whether the view stays as it is if the node is well inside it.
   */
  reveal(index, may_stay) {
    const { scope } = this.side.nodes[index];
    if (scope !== this.#scope) this.open(scope);
    const point = this.#drawing.centre(index);
    const { left, top, right, bottom } = this.camera.area;
    const isInside = point.x > left && point.x < right && point.y > top && point.y < bottom;
    if (may_stay && isInside) return;
    this.camera.lookAt(point, Math.max(this.camera.scale, READING_SCALE));
  }

  /**
   * @param {string} key
   * @returns {boolean} Whether the key means something here.
   */
  #obey(key, is_shifted = false) {
    const { camera, side } = this;
    const step = ARROWS[key];
    const current = this.#marked.find((index) => this.#drawing.has(index));
    if (step && is_shifted) {
      camera.pan({ x: step.x * PAN_PIXELS, y: step.y * PAN_PIXELS });
    } else if (step) {
      const [first] = this.#boxes.keys();
      const next = current === undefined ? first : this.#drawing.neighbour(current, step);
      if (next !== undefined) this.onSelect(next);
    } else if (key === "+" || key === "=" || key === "-") {
      camera.zoom(key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP);
    } else if (key === "0") {
      camera.lookAt(camera.centre, camera.fitScale);
    } else if (key === "Enter") {
      const body = side.scopes.findIndex(({ owner }) => owner !== undefined && owner === current);
      if (body >= 0) this.open(body);
    } else if (key === "Escape") {
      const { owner } = side.scopes[this.#scope];
      if (owner !== undefined) this.onSelect(owner);
    } else {
      return false;
    }
    return true;
  }

  #redraw() {
    this.#boxes.clear();
    this.#nodes.replaceChildren();
    this.overview.draw(this.#drawing, (index) =>
      this.#found?.has(index) ? "found" : this.#lookOf(this.side.nodes[index]).tone,
    );
    this.#render();
  }

  #render() {
    const { area, scale, transform } = this.camera;
    const drawing = this.#drawing;
    const has_text = scale >= SMALLEST_TEXT_SCALE;
    const visible = new Set(drawing.nodesIn(area));
    for (const [index, box] of this.#boxes) {
      if (visible.has(index) && has_text === this.#has_text) continue;
      box.remove();
      this.#boxes.delete(index);
    }
    this.#has_text = has_text;
    const marked = new Set(this.#marked.filter((index) => drawing.has(index)));
    for (const index of visible) {
      const box = this.#boxes.get(index) ?? this.#addBox(index);
      box.classList.toggle("marked", marked.has(index));
    }
    fill(this.#view, { transform });
    fill(this.#edges, { d: drawing.edgesIn(area) });
    fill(this.#marked_edges, { d: [...marked].map((index) => drawing.edgesOf(index)).join("") });
    this.overview.followCamera();
  }

  /** @param {number} index */
  #addBox(index) {
    const node = this.side.nodes[index];
    const has_bodies = this.side.scopes.some(({ owner }) => owner === index);
    const box = nodeBox(node, this.#lookOf(node), { has_bodies, has_text: this.#has_text });
    const { x, y } = this.#drawing.centre(index);
    fill(box, { transform: `translate(${x} ${y})`, "data-index": index });
    box.classList.toggle("faded", this.#found?.has(index) === false);
    this.#boxes.set(index, box);
    this.#nodes.append(box);
    return box;
  }
}
