// What the page knows about the two graphs. graph_data.cpp writes it.

/**
 * @typedef {object} GraphNode A node, or an input or output of a graph.
 * @property {string} name
 * @property {string} op
 * @property {boolean} [is_port]
 * @property {number} scope The graph or subgraph that holds it.
 * @property {number[]} from The nodes that it reads. They come before it, in the same scope.
 * @property {number[]} twins The nodes of the other side that do the same work.
 * @property {string[]} results The types of its outputs.
 * @property {string[]} [constants] The types of the constants that it reads.
 * @property {[string, string][]} [attributes]
 * @property {string} [precision]
 * @property {string} [weights] How its weights are stored, if they are quantized.
 * @property {string} [kernel]
 * @property {number} [ms]
 * @property {number} [own_db]
 * @property {number} [accumulated_db]
 * @property {string} [float_reason]
 * @property {number[]} [histograms] Those of the tensors that it writes and reads.
 */

/**
 * @typedef {object} Scope
 * @property {string} label
 * @property {number} [owner] The node that runs it. The main graph has none.
 */

/**
 * @typedef {object} Side
 * @property {GraphNode[]} nodes
 * @property {Scope[]} scopes The main graph comes first.
 */

/**
 * @typedef {object} Graphs
 * @property {Side} [original] Absent if the reference was stored outputs.
 * @property {Side} model
 */

/** @typedef {keyof Graphs} SideName */

/** @typedef {{side: SideName, index: number}} NodeAddress */

/** The SQNR that stands for no error at all. */
export const EXACT_DB = 300;

/**
 * @param {SideName} side
 * @returns {SideName}
 */
export function otherSide(side) {
  return side === "model" ? "original" : "model";
}

/**
 * @param {Graphs} graphs
 * @param {SideName} side
 * @returns {GraphNode[]}
 */
export function nodesOf(graphs, side) {
  return graphs[side]?.nodes ?? [];
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} sqnr */
export function decibels(sqnr) {
  return sqnr >= EXACT_DB ? "exact" : `${sqnr.toFixed(1)} dB`;
}

/** @param {number} ms */
export function duration(ms) {
  return ms < 0.1 ? `${(ms * 1000).toFixed(1)} µs` : `${ms.toFixed(2)} ms`;
}
