// The three ways of colouring nodes. A tone is a name that tones.css gives a colour.

import { decibels, duration } from "./data.js";

/** @import { GraphNode, Graphs, SideName } from "./data.js" */

/**
 * @typedef {object} Look
 * @property {string} tone
 * @property {string} label Says the same as the colour, in words.
 */

/**
 * @typedef {object} Colouring
 * @property {Look[]} legend Most notable first.
 * @property {(node: GraphNode) => Look | undefined} lookOf For a node of the model.
 */

const HEATS = ["heat-4", "heat-3", "heat-2", "heat-1", "heat-0"];
/** The SQNR at which each heat but the last ends. */
const ERROR_STEPS = [20, 30, 40, 50];

/** @returns {Colouring} */
function byPrecision() {
  return {
    legend: [
      { tone: "int8", label: "integers" },
      { tone: "weights", label: "quantized weights" },
      { tone: "float", label: "float" },
    ],
    lookOf({ precision = "", weights }) {
      if (precision === "int8" || precision === "int16") return { tone: "int8", label: precision };
      if (weights) return { tone: "weights", label: `${weights} w` };
      return { tone: /^b?f/.test(precision) ? "float" : "plain", label: precision };
    },
  };
}

/** @returns {Colouring} */
function byError() {
  return {
    legend: HEATS.map((tone, i) => ({
      tone,
      label: i < ERROR_STEPS.length ? `< ${ERROR_STEPS[i]} dB` : "better",
    })),
    lookOf({ own_db }) {
      if (own_db === undefined) return undefined;
      const passed = ERROR_STEPS.filter((step) => own_db >= step).length;
      return { tone: HEATS[passed], label: decibels(own_db) };
    },
  };
}

/**
 * @param {GraphNode[]} nodes
 * @returns {Colouring}
 */
function byTime(nodes) {
  const slowest = nodes.reduce((most, node) => Math.max(most, node.ms ?? 0), 0);
  const steps = [2, 4, 8, 16].map((part) => slowest / part);
  return {
    legend: HEATS.map((tone, i) => ({
      tone,
      label: i < steps.length ? `> ${duration(steps[i])}` : "less",
    })),
    lookOf({ ms }) {
      if (ms === undefined) return undefined;
      return { tone: HEATS[steps.filter((step) => ms <= step).length], label: duration(ms) };
    },
  };
}

/**
 * @param {Graphs} graphs
 * @returns {Record<string, Colouring>}
 */
export function colourings(graphs) {
  return { precision: byPrecision(), error: byError(), time: byTime(graphs.model.nodes) };
}

/**
 * A node of the original takes the most notable tone among its twins, without their figures.
 * @param {Graphs} graphs
 * @param {SideName} side
 * @param {Colouring} colouring
 * @returns {(node: GraphNode) => Look}
 */
export function painter(graphs, side, { legend, lookOf }) {
  return (node) => {
    if (node.is_port) return { tone: "port", label: "" };
    if (side === "model") return lookOf(node) ?? { tone: "plain", label: "" };
    if (node.twins.length === 0) return { tone: "gone", label: "" };
    const tones = node.twins.map((twin) => lookOf(graphs.model.nodes[twin])?.tone);
    return { tone: legend.find(({ tone }) => tones.includes(tone))?.tone ?? "plain", label: "" };
  };
}
