// A frame with what was seen in it, to look at and to pick a facing from.

import { nameOf } from "../catalog.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import { markOf } from "../kinds.js";
import { around, iou, itemAt, runsOf } from "./boxes.js";
import { COLOURS, TAG_PX, caption, layOut, outline, paintProducts, spotlight, tag } from "./paint.js";
import { Stage } from "./stage.js";

const SAME_PLACE_IOU = 0.5;

export class ShelfView {
  selected = null;
  layers = { products: true, names: true, gaps: true, findings: true };
  #highlighted = [];

  /** `changed` is called when the frame or the selection is another. */
  constructor(changed, signal) {
    this.changed = changed;
    const click = (point) => this.select(itemAt(this.frame.facings, point) ?? null);
    this.stage = new Stage({ paint: (context) => this.#paint(context), click }, signal);
  }

  /** Resolves to a function that shows the frame. The selection stays on its place. */
  async prepare(frame) {
    const swapPhoto = await this.stage.show(frame);
    return () => {
      swapPhoto();
      this.frame = frame;
      this.layout = layOut(frame.facings);
      this.gaps = runsOf(frame.gaps, (gap) => gap.product).map((run) => ({
        ...run[0],
        box: around(run.map((gap) => gap.box)),
      }));
      this.select(
        (this.selected && frame.facings.find(({ box }) => iou(box, this.selected.box) > SAME_PLACE_IOU)) ?? null,
      );
    };
  }

  select(facing) {
    this.selected = facing;
    this.highlight([]);
    this.changed();
  }

  highlight(boxes) {
    this.#highlighted = boxes;
    this.stage.redraw();
  }

  layerSwitches() {
    const toggle = (name) => {
      const onchange = (event) => {
        this.layers[name] = event.target.checked;
        this.stage.redraw();
      };
      return h("label.switch", h("input", { type: "checkbox", checked: true, onchange }), sentence(name));
    };
    return h(".switches", Object.keys(this.layers).map(toggle));
  }

  #paint(context) {
    if (!this.frame) return;
    const [project, { layers }] = [this.stage.projection(), this];
    if (layers.products) {
      for (const { box } of this.frame.hidden)
        outline(context, project(box), COLOURS.hidden, { dashed: true, line: 1 });
      paintProducts(context, project, this.layout, { named: layers.names });
    }
    for (const { box, product, hidden } of layers.gaps ? this.gaps : []) {
      const rect = project(box);
      outline(context, rect, COLOURS.gap, { dashed: true, tint: hidden ? 0 : 0.25 });
      if (layers.names) caption(context, rect, product ? nameOf(product) : "Gap", COLOURS.gap, "#fff");
    }
    for (const { kind, boxes } of layers.findings ? this.frame.findings : []) {
      for (const run of runsOf(
        boxes.map((box) => ({ box })),
        () => kind,
      )) {
        const rect = project(around(run.map(({ box }) => box)));
        outline(context, rect, markOf(kind), { line: 3 });
        if (rect)
          tag(context, sentence(kind), rect[0], Math.max(0, rect[1] - TAG_PX), markOf(kind), {
            ink: kind === "out of stock" ? "#fff" : undefined,
          });
      }
    }
    for (const box of this.selected ? [this.selected.box] : this.#highlighted) spotlight(context, project(box));
  }
}
