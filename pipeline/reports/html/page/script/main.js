// Starts the page. No other module does anything as it loads.

import { drawChart, errorChart, timeChart } from "./charts.js";
import { attributeAt, find } from "./dom.js";
import { Explorer } from "./explorer.js";

/** @import { Graphs } from "./data.js" */

document.documentElement.classList.add("scripted");

/** @type {Graphs} */
const report = JSON.parse(find(document, "#graphs", HTMLScriptElement).text);
const section = find(document, "#graph", HTMLElement);
const explorer = new Explorer(section, report);

for (const holder of document.querySelectorAll("[data-chart]")) {
  const { nodes } = report.model;
  const { error, precision } = explorer.colourings;
  const isError = holder.getAttribute("data-chart") === "error";
  drawChart(holder, nodes, (isError ? errorChart : timeChart)(nodes), isError ? error : precision);
}

// Whatever names a node leads to it, with the colours of the section that named it.
document.addEventListener("click", (event) => {
  const index = attributeAt(event, "data-node");
  if (index === undefined) return;
  event.preventDefault();
  const side = attributeAt(event, "data-side") === "original" ? "original" : "model";
  const colours = attributeAt(event, "data-colours");
  if (colours) {
    explorer.colourBy(colours);
    section.scrollIntoView();
  }
  explorer.select({ side, index: Number(index) });
  explorer.focus(side);
});

const start = section.dataset.start;
if (start) explorer.select({ side: "model", index: Number(start) });
