// The photo of the labelling screen: what is drawn on it, and what the pointer does there.

import { centre, holds, itemAt, moved, spanning } from "../photo/boxes.js";
import { COLOURS, layOut, outline, paintProducts, spotlight, tag } from "../photo/paint.js";
import { Stage } from "../photo/stage.js";
import { Hints } from "./hints.js";

const GRIP_PX = 7;

export class Board {
  hints = new Hints();
  drawing = false;
  #preview = [];

  constructor(sheet, signal) {
    this.sheet = sheet;
    const handlers = {
      paint: (context) => this.#paint(context),
      click: (point, event) => this.#click(point, event),
      drag: (point, event) => this.#drag(point, event),
    };
    this.stage = new Stage(handlers, signal);
    sheet.addEventListener("change", () => {
      [this.layout, this.doubts] = [layOut(sheet.facings), sheet.doubts];
      this.stage.redraw();
    });
    sheet.addEventListener("select", () => this.stage.redraw());
  }

  setDrawing(drawing) {
    this.drawing = drawing;
    this.stage.element.classList.toggle("drawing", drawing);
    this.sheet.dispatchEvent(new Event("select"));
  }

  #paint(context) {
    if (!this.layout) return;
    const project = this.stage.projection();
    paintProducts(context, project, this.layout);
    for (const { box, clash, product } of this.doubts) {
      if (clash || product)
        outline(context, project(box), clash ? COLOURS.gap : COLOURS.doubt, { line: 2.5, tint: 0.22 });
    }
    for (const { box } of this.sheet.selection) spotlight(context, project(box));
    for (const box of this.#preview) outline(context, project(box), COLOURS.chosen, { line: 2, dashed: true });
    for (const facing of this.hints.codes ? this.sheet.facings : []) {
      const [code, rect] = [this.hints.codeOf(facing), project(facing.box)];
      if (code && rect) tag(context, code, rect[0], rect[1], COLOURS.ink, { ink: "#ffe27a" });
    }
  }

  #click(point, event) {
    const { sheet } = this;
    const [facing, others] = [itemAt(sheet.facings, point), event.shiftKey ? sheet.selection : []];
    if (others.includes(facing)) sheet.select(others.filter((one) => one !== facing));
    else sheet.select(facing ? [...others, facing] : others);
  }

  #drag(start, event) {
    const { sheet } = this;
    const band = (point) => [spanning(start, point)];
    if (this.drawing) {
      return this.#previewing(band, (point) => {
        sheet.add(spanning(start, point));
        this.setDrawing(false);
      });
    }
    if (event.shiftKey) {
      const within = (point) => sheet.facings.filter(({ box }) => holds(spanning(start, point), centre(box)));
      return this.#previewing(band, (point) => sheet.select([...sheet.selection, ...within(point)]));
    }
    const reshaping = this.#reshaping(start);
    const boxes = (point) => sheet.selection.map(({ box }) => reshaping(box, point));
    return reshaping && this.#previewing(boxes, (point) => sheet.reshape((box) => reshaping(box, point)));
  }

  /** The edges of a lone selected box resize it, and the inside of any selected box moves them all. */
  #reshaping(start) {
    const { selection } = this.sheet;
    const grip = GRIP_PX / this.stage.scale;
    const held = selection.find(({ box }) =>
      holds([box[0] - grip, box[1] - grip, box[2] + grip, box[3] + grip], start),
    );
    if (!held) return null;
    const edges = held.box.map((edge, side) => selection.length === 1 && Math.abs(edge - start[side % 2]) < grip);
    if (edges.includes(true)) return (box, point) => box.map((edge, side) => (edges[side] ? point[side % 2] : edge));
    return (box, point) => moved(box, point[0] - start[0], point[1] - start[1]);
  }

  /** A drag shows outlines as it goes, and makes one change when it ends. */
  #previewing(boxesAt, finish) {
    let last;
    const show = (boxes) => {
      this.#preview = boxes;
      this.stage.redraw();
    };
    return {
      move: (point) => show(boxesAt((last = point))),
      end: () => {
        show([]);
        finish(last);
      },
    };
  }
}
