// The strip beside a canvas: the whole graph squeezed to fit, which works as its scroll bar.

import { fill, svg } from "./dom.js";
import { NODE_HEIGHT, NODE_WIDTH } from "./drawing.js";

/** @import { Camera } from "./camera.js" */
/** @import { Drawing } from "./drawing.js" */

export class Overview {
  marks = svg("g");
  window = svg("rect", { class: "window" });

  /**
   * @param {SVGSVGElement} strip
   * @param {Camera} camera
   */
  constructor(strip, camera) {
    this.strip = strip;
    this.camera = camera;
    strip.append(this.marks, this.window);
    /** @param {PointerEvent} event */
    const follow = (event) => {
      const toDrawing = strip.getScreenCTM()?.inverse();
      camera.lookAt(new DOMPoint(event.clientX, event.clientY).matrixTransform(toDrawing));
    };
    strip.addEventListener("pointerdown", (event) => {
      strip.setPointerCapture(event.pointerId);
      follow(event);
    });
    strip.addEventListener("pointermove", (event) => {
      if (strip.hasPointerCapture(event.pointerId)) follow(event);
    });
  }

  /**
   * @param {Drawing} drawing
   * @param {(index: number) => string} toneOf
   */
  draw(drawing, toneOf) {
    const { left, top, right, bottom } = drawing.bounds;
    fill(this.strip, { viewBox: `${left} ${top} ${right - left} ${bottom - top}` });
    /** @param {number} index */
    const box = (index) => {
      const { x, y } = drawing.centre(index);
      const corner = `${x - NODE_WIDTH / 2} ${y - NODE_HEIGHT / 2}`;
      return `M${corner}h${NODE_WIDTH}v${NODE_HEIGHT}h${-NODE_WIDTH}z`;
    };
    const paths = [...Map.groupBy(drawing.members, toneOf)].map(([tone, members]) =>
      svg("path", { "data-tone": tone, d: members.map(box).join("") }),
    );
    // What a search has found goes on top.
    this.marks.replaceChildren(...paths, ...paths.filter((path) => path.dataset.tone === "found"));
  }

  followCamera() {
    const { area, bounds } = this.camera;
    const [x, y] = [Math.max(area.left, bounds.left), Math.max(area.top, bounds.top)];
    const [right, bottom] = [
      Math.min(area.right, bounds.right),
      Math.min(area.bottom, bounds.bottom),
    ];
    fill(this.window, { x, y, width: Math.max(right - x, 0), height: Math.max(bottom - y, 0) });
  }
}
