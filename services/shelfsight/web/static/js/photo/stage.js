// A photo that can be zoomed and dragged, under a canvas. One canvas stays smooth where 1,000 elements would not.

import { photoUrl } from "../api.js";
import { h } from "../dom.js";
import { iconButton } from "../parts.js";
import { centre, height, width } from "./boxes.js";

const MOST_ZOOM = 16;
const DRAG_PX = 4;
const EDGE_PX = 32;

export class Stage {
  zoom = 1;
  #middle = [0.5, 0.5];
  #frame = { width: 1, height: 1 };
  #size = [0, 0];
  #due = false;

  /**
   * `paint(context, stage)` draws over the photo. `click(point, event)` is told of a press that did not move.
   * `drag(point, event)` may claim a drag from panning, by returning `{ move(point), end() }`.
   */
  constructor({ paint, click, drag }, signal) {
    this.handlers = { paint, click, drag };
    this.image = h("img", { alt: "The shelf", draggable: "false" });
    this.canvas = h("canvas", { onpointerdown: (event) => this.#press(event), onwheel: (event) => this.#wheel(event) });
    const buttons = [
      iconButton("plus", "Zoom in", () => this.zoomBy(1.5)),
      iconButton("minus", "Zoom out", () => this.zoomBy(1 / 1.5)),
      iconButton("fit", "Show the whole photo", () => this.zoomBy(0)),
    ];
    this.controls = h(".zoom", buttons);
    this.element = h(".stage", { tabindex: 0 }, this.image, this.canvas);
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.#size = [contentRect.width, contentRect.height];
      this.#draw();
    });
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** The old photo stays until the new one can be shown, so boxes never lie on the wrong one. */
  async show(frame, size = 2560) {
    const image = h("img", { src: photoUrl(frame, size), alt: this.image.alt, draggable: "false" });
    await image.decode().catch(() => (image.alt = "This photo cannot be loaded"));
    return () => {
      this.image.replaceWith(image);
      this.image = image;
      this.#frame = frame;
      Object.assign(image.style, { width: `${frame.width}px`, height: `${frame.height}px` });
      this.element.style.setProperty("--shape", frame.width / frame.height);
      this.redraw();
    };
  }

  /** Screen pixels for each of the photo's. */
  get scale() {
    return this.zoom * Math.min(this.#size[0] / this.#frame.width, this.#size[1] / this.#frame.height);
  }

  get #extent() {
    return [this.#frame.width * this.scale, this.#frame.height * this.scale];
  }

  get #origin() {
    return this.#extent.map((extent, axis) => this.#size[axis] / 2 - this.#middle[axis] * extent);
  }

  /** A function from a box to its [x, y, width, height] on the canvas, or to null if it is out of view. */
  projection() {
    const [scale, [left, top], [right, bottom]] = [this.scale, this.#origin, this.#size];
    return (box) => {
      const rect = [left + box[0] * scale, top + box[1] * scale, width(box) * scale, height(box) * scale];
      return rect[0] > right || rect[1] > bottom || rect[0] + rect[2] < 0 || rect[1] + rect[3] < 0 ? null : rect;
    };
  }

  zoomBy(factor, point) {
    const before = this.zoom;
    this.zoom = Math.min(MOST_ZOOM, Math.max(1, before * factor));
    const fixed = point ? [point[0] / this.#frame.width, point[1] / this.#frame.height] : this.#middle;
    this.#lookAt(fixed.map((at, axis) => at + ((this.#middle[axis] - at) * before) / this.zoom));
  }

  reveal(box) {
    const rect = this.projection()(box);
    const inside = (axis) => rect[axis] > EDGE_PX && rect[axis] + rect[axis + 2] < this.#size[axis] - EDGE_PX;
    const [x, y] = centre(box);
    if (!rect || !inside(0) || !inside(1)) this.#lookAt([x / this.#frame.width, y / this.#frame.height]);
  }

  redraw() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      this.#draw();
    });
  }

  /** A new stage is measured only after that frame's animation callbacks, so the observer draws it first. */
  #draw() {
    if (!this.scale) return;
    this.image.style.transform = `translate(${this.#origin[0]}px, ${this.#origin[1]}px) scale(${this.scale})`;
    this.element.classList.toggle("zoomed", this.zoom > 1);
    [this.canvas.width, this.canvas.height] = this.#size.map((side) => Math.round(side * devicePixelRatio));
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "600 10.5px Inter, system-ui, sans-serif";
    this.handlers.paint(context, this);
  }

  #lookAt(middle) {
    const reach = this.#extent.map((extent, axis) => Math.min(0.5, this.#size[axis] / 2 / extent));
    this.#middle = middle.map((at, axis) => Math.min(1 - reach[axis], Math.max(reach[axis], at)));
    this.redraw();
  }

  #pointOf(event) {
    return [event.offsetX, event.offsetY].map((at, axis) => (at - this.#origin[axis]) / this.scale);
  }

  #wheel(event) {
    // Until the photo is zoomed, the wheel belongs to the page. A pinch arrives with Ctrl.
    if (!event.ctrlKey && this.zoom === 1 && document.documentElement.scrollHeight > innerHeight) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY / 400), this.#pointOf(event));
  }

  #press(down) {
    if (down.button || !down.isPrimary) return;
    const [start, middle, over] = [this.#pointOf(down), this.#middle, new AbortController()];
    const claimed = this.handlers.drag?.(start, down);
    let dragged = false;
    const on = (name, listener) => this.canvas.addEventListener(name, listener, { signal: over.signal });
    this.canvas.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      const travel = [event.clientX - down.clientX, event.clientY - down.clientY];
      dragged ||= Math.hypot(...travel) > DRAG_PX;
      if (dragged && claimed) claimed.move(this.#pointOf(event));
      else if (dragged) this.#lookAt(middle.map((at, axis) => at - travel[axis] / this.#extent[axis]));
    });
    on("pointerup", (event) => dragged || this.handlers.click?.(start, event));
    on("lostpointercapture", () => {
      over.abort();
      if (dragged) claimed?.end();
    });
  }
}
