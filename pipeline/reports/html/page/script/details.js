// All that is known about the selected node.

import { decibels, duration, nodesOf, otherSide } from "./data.js";
import { code, html } from "./dom.js";

/** @import { GraphNode, Graphs, NodeAddress } from "./data.js" */

/** @param {[string, string | undefined][]} entries Those without a value are left out. */
function factList(entries) {
  const rows = entries.flatMap(([term, value]) =>
    value ? [html("dt", {}, [term]), html("dd", {}, [value])] : [],
  );
  return html("dl", {}, rows);
}

/** @param {GraphNode} node */
function factsOf(node) {
  /** @type {(value: number | undefined, text: (value: number) => string) => string | undefined} */
  const ifMeasured = (value, text) => (value === undefined ? undefined : text(value));
  return factList([
    ["Precision", node.precision],
    ["Weights", node.weights],
    ["Stayed float", node.float_reason],
    ["Own error", ifMeasured(node.own_db, decibels)],
    ["Accumulated", ifMeasured(node.accumulated_db, decibels)],
    ["Time", ifMeasured(node.ms, duration)],
    ["Kernel", node.kernel],
    ["Result", node.results.join("\n")],
    ["Constants", node.constants?.join("\n")],
  ]);
}

/**
 * A button that selects the node.
 * @param {Graphs} graphs
 * @param {NodeAddress} address
 * @param {string} [label]
 */
function nodeButton(graphs, { side, index }, label) {
  const { op, name } = nodesOf(graphs, side)[index];
  const text = label ? [label] : [html("b", {}, [op]), " ", code(name)];
  return html("button", { type: "button", "data-side": side, "data-node": index }, text);
}

/**
 * @param {string} heading
 * @param {Node[]} parts
 */
function group(heading, parts) {
  return parts.length > 0
    ? [html("h4", {}, [heading]), html("div", { class: "group" }, parts)]
    : [];
}

/**
 * @param {Graphs} graphs
 * @param {NodeAddress} address
 * @returns {Node[]}
 */
export function detailsOf(graphs, { side, index }) {
  const nodes = nodesOf(graphs, side);
  const node = nodes[index];
  /** @type {Node[]} */
  const twins = node.twins.map((twin) =>
    nodeButton(graphs, { side: otherSide(side), index: twin }),
  );
  if (twins.length === 0 && graphs.original) {
    const fate = side === "model" ? "It was added." : "It was folded, merged or removed.";
    twins.push(html("p", { class: "quiet" }, [`No node there has its name or result. ${fate}`]));
  }
  const bodies = (graphs[side]?.scopes ?? []).flatMap(({ owner, label }, scope) => {
    const first = owner === index ? nodes.findIndex((inner) => inner.scope === scope) : -1;
    return first < 0 ? [] : [nodeButton(graphs, { side, index: first }, label)];
  });
  const histograms = (node.histograms ?? []).flatMap(
    (number) =>
      document.querySelector(`#ranges [data-histogram="${number}"]`)?.cloneNode(true) ?? [],
  );
  return [
    html("h3", {}, [node.op]),
    code(node.name, { class: "full-name" }),
    factsOf(node),
    ...group(side === "model" ? "In the original" : "In the model", twins),
    ...group("Subgraphs", bodies),
    ...group("Tensors in int8", histograms),
    ...group("Attributes", node.attributes ? [factList(node.attributes)] : []),
  ];
}
