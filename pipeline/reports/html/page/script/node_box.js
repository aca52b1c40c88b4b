// The box that stands for a node.

import { svg } from "./dom.js";
import { NODE_HEIGHT, NODE_WIDTH } from "./drawing.js";

/** @import { Look } from "./colouring.js" */
/** @import { GraphNode } from "./data.js" */

/** The characters that fit on a line, at the sizes that graph.css gives the text. */
const FIRST_LINE = 24;
const SECOND_LINE = 27;
const PADDING = 10;

/**
 * @param {GraphNode} node
 * @param {Look} look
 * @param {{has_bodies: boolean, has_text: boolean}} options
 */
export function nodeBox(node, { tone, label }, { has_bodies, has_text }) {
  const [left, top] = [-NODE_WIDTH / 2, -NODE_HEIGHT / 2];
  const shape = { width: NODE_WIDTH, height: NODE_HEIGHT, rx: node.is_port ? -top : 7 };
  const box = svg("g", { class: "node", "data-tone": tone });
  if (has_bodies) box.append(svg("rect", { ...shape, x: left + 5, y: top + 5 }));
  box.append(svg("rect", { ...shape, x: left, y: top }));
  box.append(svg("title", {}, [`${node.name}\n${node.op}`]));
  if (!has_text) return box;

  // An operator is known by its start and a name by its end, unless that repeats the operator.
  const room = FIRST_LINE - label.length;
  const op = [...node.op.replace(/^Fused(?=.{12})/, "")];
  const ending = `/${node.op.replace(/^Fused/, "")}`;
  const is_repeated = node.name.length > SECOND_LINE && node.name.endsWith(ending);
  const name = [...(is_repeated ? node.name.slice(0, -ending.length) : node.name)];
  const first = op.length > room ? [...op.slice(0, room - 1), "…"] : op;
  const second = name.length > SECOND_LINE ? ["…", ...name.slice(1 - SECOND_LINE)] : name;
  const x = node.is_port ? 0 : left + PADDING;
  box.append(
    svg("text", { class: "op", x, y: -3 }, [first.join("")]),
    svg("text", { class: "figure", x: -left - PADDING, y: -3 }, [label]),
    svg("text", { class: "name", x, y: 12 }, [second.join("")]),
  );
  return box;
}
