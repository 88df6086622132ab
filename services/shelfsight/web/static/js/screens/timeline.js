// A slider through a shelf's frames.

import { fill, h } from "../dom.js";
import { when } from "../format.js";
import { iconButton } from "../parts.js";

const SETTLE_MS = 60;

export class Timeline {
  #timer;

  /** `fetchShelf(untilMs)` gives earlier frames. `show` is told of the frame that the slider comes to rest on. */
  constructor({ frames, has_earlier, time_zone }, fetchShelf, show) {
    Object.assign(this, { frames, hasEarlier: has_earlier, timeZone: time_zone, fetchShelf, show });
    this.slider = h("input", { type: "range", min: 0, "aria-label": "Time", oninput: () => this.#slide(0) });
    [this.time, this.ends] = [h("output"), h(".ends")];
    const back = iconButton("left", "Earlier frame", () => this.#slide(-1));
    const on = iconButton("right", "Later frame", () => this.#slide(1));
    this.element = h(".timeline", this.time, back, h(".track", this.slider, this.ends), on);
  }

  get #position() {
    return this.slider.valueAsNumber;
  }

  async moveTo(frameId) {
    const find = () => this.frames.findIndex((frame) => frame.frame_id === frameId);
    while (find() < 0 && this.hasEarlier) await this.#loadEarlier();
    this.#place(find());
  }

  /** Takes new frames in. A slider that was at the end follows them. */
  extend({ frames }) {
    const [last, following] = [this.frames.at(-1), this.#position === this.frames.length - 1];
    const added = frames.filter((frame) => frame.frame_id > last.frame_id);
    if (!added.length) return;
    this.frames.push(...added);
    this.#place(this.#position);
    if (following) this.#slide(added.length);
  }

  async #loadEarlier() {
    this.hasEarlier = false;
    const { frames, has_earlier } = await this.fetchShelf(this.frames[0].captured_ms);
    const earlier = frames.filter((frame) => frame.frame_id < this.frames[0].frame_id);
    this.frames.unshift(...earlier);
    this.hasEarlier = has_earlier && earlier.length > 0;
    this.#place(this.#position + earlier.length);
  }

  #slide(steps) {
    this.#place(this.#position + steps);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.show(this.frames[this.#position].frame_id);
      if (this.#position === 0 && this.hasEarlier) this.#loadEarlier();
    }, SETTLE_MS);
  }

  #place(position) {
    const text = (frame) => when(frame.captured_ms, this.timeZone);
    this.slider.max = this.frames.length - 1;
    this.slider.value = position;
    this.slider.setAttribute("aria-valuetext", text(this.frames[this.#position]));
    fill(
      this.time,
      h("strong", text(this.frames[this.#position])),
      h("small", `Frame ${this.#position + 1} of ${this.frames.length}`),
    );
    fill(this.ends, h("span", text(this.frames[0])), h("span", text(this.frames.at(-1))));
  }
}
