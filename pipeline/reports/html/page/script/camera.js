// Which part of a drawing a canvas shows, and the pointer gestures that change it.

import { clamp } from "./data.js";

/** @import { Area, Point } from "./drawing.js" */

const CLOSEST_SCALE = 2;
const WHEEL_ZOOM_RATE = 0.004;
/** In pixels. A press that moves less is a click. */
const DRAG_DISTANCE = 4;
const MARGIN = 12;

export class Camera {
  /** @type {Point} */
  centre = { x: 0, y: 0 };
  scale = 1;
  /** @type {Area} */
  bounds = { left: 0, top: 0, right: 1, bottom: 1 };
  /** Whether the latest press moved the view. */
  has_dragged = false;
  width = 0;
  height = 0;

  /**
   * @param {SVGSVGElement} canvas
   * @param {() => void} onChange
   */
  constructor(canvas, onChange) {
    this.canvas = canvas;
    this.onChange = onChange;
    ({ width: this.width, height: this.height } = canvas.getBoundingClientRect());
    new ResizeObserver(([{ contentRect }]) => {
      ({ width: this.width, height: this.height } = contentRect);
      this.lookAt(this.centre);
    }).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => this.#drag(event));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** @returns {Area} */
  get area() {
    const { x, y } = this.centre;
    const [across, down] = [this.width / this.scale / 2, this.height / this.scale / 2];
    return { left: x - across, top: y - down, right: x + across, bottom: y + down };
  }

  get transform() {
    const { left, top } = this.area;
    return `scale(${this.scale}) translate(${-left} ${-top})`;
  }

  /** The scale at which the drawing is as wide as the canvas. */
  get widthScale() {
    return Math.max(this.width - 2 * MARGIN, 1) / (this.bounds.right - this.bounds.left);
  }

  /** The scale at which all of it shows. */
  get fitScale() {
    const tall = Math.max(this.height - 2 * MARGIN, 1) / (this.bounds.bottom - this.bounds.top);
    return Math.min(this.widthScale, tall, 1);
  }

  /**
   * Comes as near to that as it can while the drawing stays in view.
   * @param {Point} point
   */
  lookAt(point, scale = this.scale) {
    this.scale = clamp(scale, this.fitScale, CLOSEST_SCALE);
    /** @type {(wish: number, low: number, high: number, pixels: number) => number} */
    const within = (wish, low, high, pixels) => {
      const reach = Math.min((pixels / 2 - MARGIN) / this.scale, (high - low) / 2);
      return clamp(wish, low + reach, high - reach);
    };
    const { left, top, right, bottom } = this.bounds;
    this.centre = {
      x: within(point.x, left, right, this.width),
      y: within(point.y, top, bottom, this.height),
    };
    this.onChange();
  }

  /** @param {Point} pixels */
  pan({ x, y }) {
    this.lookAt({ x: this.centre.x + x / this.scale, y: this.centre.y + y / this.scale });
  }

  /**
   * @param {number} factor
   * @param {Point} anchor What stays in place, in pixels from the canvas's centre.
   */
  zoom(factor, anchor = { x: 0, y: 0 }) {
    const scale = clamp(this.scale * factor, this.fitScale, CLOSEST_SCALE);
    const shift = 1 / this.scale - 1 / scale;
    this.lookAt(
      { x: this.centre.x + anchor.x * shift, y: this.centre.y + anchor.y * shift },
      scale,
    );
  }

  /** @param {PointerEvent} press */
  #drag(press) {
    if (press.button !== 0 || !press.isPrimary) return;
    this.has_dragged = false;
    let last = press;
    const listening = new AbortController();
    const options = { signal: listening.signal };
    /** @param {PointerEvent} event */
    const move = (event) => {
      const step = { x: last.clientX - event.clientX, y: last.clientY - event.clientY };
      if (!event.isPrimary) return;
      if (!this.has_dragged && Math.hypot(step.x, step.y) < DRAG_DISTANCE) return;
      this.has_dragged = true;
      last = event;
      this.pan(step);
    };
    addEventListener("pointermove", move, options);
    addEventListener("pointerup", () => listening.abort(), options);
    addEventListener("pointercancel", () => listening.abort(), options);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    if (event.ctrlKey || event.metaKey) {
      const box = this.canvas.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY * WHEEL_ZOOM_RATE), {
        x: event.clientX - box.left - box.width / 2,
        y: event.clientY - box.top - box.height / 2,
      });
    } else if (document.activeElement === this.canvas) {
      this.pan({ x: event.deltaX, y: event.deltaY });
    } else {
      // The reader is scrolling past the graph.
      return;
    }
    event.preventDefault();
  }
}
