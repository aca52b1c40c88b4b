// Joins the two panes, the search, the colours and the details.

import { colourings, painter } from "./colouring.js";
import { nodesOf, otherSide } from "./data.js";
import { detailsOf } from "./details.js";
import { find, html } from "./dom.js";
import { Pane } from "./pane.js";

/** @import { Graphs, NodeAddress, SideName } from "./data.js" */

export class Explorer {
  /** @type {Map<SideName, Pane>} */
  #panes = new Map();
  /** @type {NodeAddress[] | undefined} */
  #matches;
  #match = 0;

  /**
   * @param {HTMLElement} element
   * @param {Graphs} graphs
   */
  constructor(element, graphs) {
    this.element = element;
    this.graphs = graphs;
    this.colourings = colourings(graphs);
    for (const side of /** @type {SideName[]} */ (["model", "original"])) {
      if (!graphs[side]) continue;
      const holder = find(element, `[data-pane="${side}"]`, HTMLElement);
      const onSelect = (/** @type {number} */ index) => this.select({ side, index }, true);
      this.#panes.set(side, new Pane(holder, graphs[side], onSelect));
    }
    const search = find(element, "input[type=search]", HTMLInputElement);
    search.addEventListener("input", () => this.#search(search.value));
    search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#showMatch(this.#match + (event.shiftKey ? -1 : 1));
    });
    find(element, ".choices", HTMLElement).addEventListener("change", () => this.#paint());
    this.#paint();
  }

  /**
   * Marks the node and its twins, and brings them into view.
   * @param {NodeAddress} address
   * @param {boolean} may_stay Whether its own pane keeps still if it shows the node.
   */
  select(address, may_stay = false) {
    const { side, index } = address;
    const { twins } = nodesOf(this.graphs, side)[index];
    const [own, other] = [this.#panes.get(side), this.#panes.get(otherSide(side))];
    own?.mark([index]);
    own?.reveal(index, may_stay);
    other?.mark(twins);
    if (twins.length > 0) other?.reveal(twins[twins.length >> 1], false);
    const details = find(this.element, ".details", HTMLElement);
    details.replaceChildren(...detailsOf(this.graphs, address));
    details.scrollTop = 0;
  }

  /** @param {SideName} side */
  focus(side) {
    this.#panes.get(side)?.canvas.focus({ preventScroll: true });
  }

  /** @param {string} name */
  colourBy(name) {
    find(this.element, `.choices [value="${name}"]`, HTMLInputElement).checked = true;
    this.#paint();
  }

  #paint() {
    const chosen = find(this.element, ".choices :checked", HTMLInputElement);
    const colouring = this.colourings[chosen.value];
    for (const [side, pane] of this.#panes) {
      const found = this.#matches?.filter((match) => match.side === side).map(({ index }) => index);
      pane.paint(painter(this.graphs, side, colouring), found && new Set(found));
    }
    const removed = this.graphs.original ? [{ tone: "gone", label: "removed" }] : [];
    const keys = [...colouring.legend, ...removed].map(({ tone, label }) =>
      html("li", { "data-tone": tone }, [label]),
    );
    find(this.element, ".legend", HTMLElement).replaceChildren(...keys);
  }

  /** @param {string} text */
  #search(text) {
    const wanted = text.trim().toLowerCase();
    /** @param {SideName} side */
    const matchesIn = (side) =>
      nodesOf(this.graphs, side).flatMap(({ name, op }, index) =>
        `${name}\n${op}`.toLowerCase().includes(wanted) ? [{ side, index }] : [],
      );
    this.#matches = wanted ? [...this.#panes.keys()].flatMap(matchesIn) : undefined;
    this.#paint();
    this.#showMatch(0);
  }

  /** @param {number} number */
  #showMatch(number) {
    const status = find(this.element, "output", HTMLOutputElement);
    status.value = this.#matches ? "no match" : "";
    if (!this.#matches?.length) return;
    this.#match = (number + this.#matches.length) % this.#matches.length;
    status.value = `${this.#match + 1} of ${this.#matches.length}`;
    this.select(this.#matches[this.#match]);
  }
}
