// The geometry of one graph: where its nodes lie, and the paths of its edges.

import { placeInColumns } from "./columns.js";
import { arrangeInRows } from "./layers.js";

/** @import { GraphNode } from "./data.js" */
/** @import { Cell } from "./layers.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */

export const NODE_WIDTH = 184;
export const NODE_HEIGHT = 40;
const ROW_PITCH = 64;
const NODE_GAP = 16;
const PASSAGE_WIDTH = 14;

/** Takes and gives nodes by their index in the whole side. */
export class Drawing {
  /**
   * @param {GraphNode[]} nodes
   * @param {number} scope
   */
  constructor(nodes, scope) {
    this.members = [...nodes.keys()].filter((index) => nodes[index].scope === scope);
    /** @type {number[]} */
    this.positions = [];
    this.members.forEach((index, position) => {
      this.positions[index] = position;
    });
    this.sources = this.members.map((index) => nodes[index].from.map((i) => this.positions[i]));
    const { rows, lanes, readers } = arrangeInRows(this.sources);
    placeInColumns(rows, (cell) => (cell.is_passage ? PASSAGE_WIDTH : NODE_WIDTH + NODE_GAP));
    this.rows = rows;
    this.lanes = lanes;
    this.readers = readers;
    const xs = rows.flat().map((cell) => cell.x);
    /** @type {Area} */
    this.bounds = {
      left: xs.reduce((a, b) => Math.min(a, b), xs[0] ?? 0) - NODE_WIDTH / 2,
      right: xs.reduce((a, b) => Math.max(a, b), xs[0] ?? 0) + NODE_WIDTH / 2,
      top: -ROW_PITCH / 2,
      bottom: (rows.length - 0.5) * ROW_PITCH,
    };
  }

  /** @param {number} index */
  has(index) {
    return this.positions[index] !== undefined;
  }

  /**
   * @param {number} index
   * @returns {Point}
   */
  centre(index) {
    const [cell] = this.lanes[this.positions[index]];
    return { x: cell.x, y: cell.row * ROW_PITCH };
  }

  /**
   * The nodes that reach into the area.
   * @param {Area} area
   */
  nodesIn({ left, top, right, bottom }) {
    return this.members.filter((index) => {
      const { x, y } = this.centre(index);
      const isBeside = x + NODE_WIDTH < left || x - NODE_WIDTH > right;
      return !isBeside && y + NODE_HEIGHT >= top && y - NODE_HEIGHT <= bottom;
    });
  }

  /**
   * The path of the edges that reach into the area's rows.
   * @param {Area} area
   */
  edgesIn({ top, bottom }) {
    /** @type {(reader: number, source: number) => boolean} */
    const isSeen = (reader, source) =>
      this.lanes[reader][0].row * ROW_PITCH >= top &&
      this.lanes[source][0].row * ROW_PITCH <= bottom;
    return this.sources
      .flatMap((list, reader) =>
        list.filter((source) => isSeen(reader, source)).map((source) => this.#edge(source, reader)),
      )
      .join("");
  }

  /**
   * The path of a node's own edges.
   * @param {number} index
   */
  edgesOf(index) {
    const node = this.positions[index];
    return [
      ...this.sources[node].map((source) => this.#edge(source, node)),
      ...this.readers[node].map((reader) => this.#edge(node, reader)),
    ].join("");
  }

  /**
   * The nearest source or reader for a step up or down, and the next in the row for one sideways.
   * @param {number} index
   * @param {Point} step
   * @returns {number | undefined}
   */
  neighbour(index, step) {
    const node = this.positions[index];
    const [own] = this.lanes[node];
    const cells =
      step.x !== 0
        ? this.rows[own.row].filter((cell) => !cell.is_passage && (cell.x - own.x) * step.x > 0)
        : (step.y < 0 ? this.sources : this.readers)[node].map((other) => this.lanes[other][0]);
    /** @param {Cell} cell */
    const distance = (cell) => Math.hypot(cell.x - own.x, (cell.row - own.row) * ROW_PITCH);
    const [nearest] = cells.sort((a, b) => distance(a) - distance(b));
    return nearest && this.members[nearest.node];
  }

  /**
   * @param {number} source
   * @param {number} reader
   */
  #edge(source, reader) {
    const lane = this.lanes[source];
    const [end] = this.lanes[reader];
    const cells = [...lane.slice(0, end.row - lane[0].row), end];
    /** @param {Cell} cell */
    const foot = (cell) => cell.row * ROW_PITCH + NODE_HEIGHT / 2;
    const head = (/** @type {Cell} */ cell) => foot(cell) - NODE_HEIGHT;
    let path = `M${lane[0].x} ${foot(lane[0])}`;
    for (let i = 1; i < cells.length; ++i) {
      const [from, to] = [cells[i - 1], cells[i]];
      if (from.x === to.x) continue;
      const middle = (foot(from) + head(to)) / 2;
      path += `V${foot(from)}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${head(to)}`;
    }
    return `${path}V${head(end)}`;
  }
}
