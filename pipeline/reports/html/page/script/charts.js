// Error and time along the model: one bar for each node, in the order in which they run.

import { clamp, decibels, duration, EXACT_DB } from "./data.js";
import { html, svg } from "./dom.js";

/** @import { Colouring } from "./colouring.js" */
/** @import { GraphNode } from "./data.js" */

/**
 * @typedef {object} Chart
 * @property {(node: GraphNode) => number | undefined} bar
 * @property {(node: GraphNode) => number | undefined} [line]
 * @property {number} bottom The value at the foot of the axis.
 * @property {number} step From one grid line to the next above it.
 * @property {number} steps
 * @property {(value: number) => string} text
 */

const CHART_HEIGHT = 100;
/** Fewer bars than this leave room at the right, and do not grow wider. */
const LEAST_SLOTS = 24;

/**
 * The axis is turned, so that a tall bar is a large error.
 * @param {GraphNode[]} nodes
 * @returns {Chart}
 */
export function errorChart(nodes) {
  // Rounding in a few float nodes would squeeze the errors of int8 into a corner.
  const WIDEST_SPAN = 50;
  // So would a layer that is all noise, or NaN.
  const LOWEST = -10;
  const values = nodes.flatMap((node) => [
    node.own_db ?? EXACT_DB,
    node.accumulated_db ?? EXACT_DB,
  ]);
  const worst = values.reduce((a, b) => Math.min(a, b), EXACT_DB);
  const top = Math.max(Math.floor(worst / 10) * 10, LOWEST);
  return {
    bar: (node) => node.own_db,
    // A side branch without any error would pull the line to the floor and back.
    line: ({ accumulated_db = EXACT_DB }) =>
      accumulated_db < EXACT_DB ? accumulated_db : undefined,
    bottom: top + WIDEST_SPAN,
    step: -10,
    steps: WIDEST_SPAN / 10,
    text: (value) => decibels(value).replace(".0 ", " "),
  };
}

/**
 * @param {GraphNode[]} nodes
 * @returns {Chart}
 */
export function timeChart(nodes) {
  const slowest = nodes.reduce((most, node) => Math.max(most, node.ms ?? 0), 1e-6);
  const unit = 10 ** Math.floor(Math.log10(slowest / 4));
  const step = unit * ([1, 2, 5].find((factor) => slowest / (factor * unit) <= 5) ?? 10);
  const steps = Math.ceil(slowest / step);
  return {
    bar: (node) => node.ms,
    bottom: 0,
    step,
    steps,
    text: (ms) => (ms ? duration(ms) : "0"),
  };
}

/**
 * @param {Element} holder
 * @param {GraphNode[]} nodes
 * @param {Chart} chart
 * @param {Colouring} colouring
 */
export function drawChart(holder, nodes, { bar, line, bottom, step, steps, text }, colouring) {
  /** @param {number} value */
  const depth = (value) => CHART_HEIGHT * (1 - clamp((value - bottom) / (step * steps), 0, 1));
  const shown = [...nodes.entries()].filter(
    ([, node]) => (bar(node) ?? line?.(node)) !== undefined,
  );
  const width = Math.max(shown.length, LEAST_SLOTS);
  const bars = shown.flatMap(([index, node], slot) => {
    const value = bar(node);
    if (value === undefined || depth(value) === CHART_HEIGHT) return [];
    const shape = {
      x: slot + 0.1,
      width: 0.8,
      y: depth(value),
      height: CHART_HEIGHT - depth(value),
    };
    const tone = colouring.lookOf(node)?.tone ?? "plain";
    const title = svg("title", {}, [`${node.name}\n${node.op}: ${text(value)}`]);
    return [svg("rect", { ...shape, "data-tone": tone, "data-node": index }, [title])];
  });
  const points = shown.flatMap(([, node], slot) => {
    const value = line?.(node);
    return value === undefined ? [] : [`${slot + 0.5},${depth(value)}`];
  });
  const ticks = Array.from({ length: steps + 1 }, (_, i) => bottom + (steps - i) * step);
  const grid = ticks.map((tick) => `M0 ${depth(tick)}H${width}`).join("");
  holder.replaceChildren(
    html(
      "div",
      { class: "axis" },
      ticks.map((tick) => html("span", {}, [text(tick)])),
    ),
    svg("svg", { viewBox: `0 0 ${width} ${CHART_HEIGHT}`, preserveAspectRatio: "none" }, [
      svg("path", { class: "grid", d: grid }),
      svg("g", {}, bars),
      svg("polyline", { points: points.join(" ") }),
    ]),
  );
}
