// The two kinds of item in review. `choose` and `discard` send a decision. They resolve to a `message`
// about it, and to the `rest` of the item if some of it was left out.

import { exampleUrl, send } from "../api.js";
import { nameOf } from "../catalog.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { badge, cropPicture, picture } from "../parts.js";
import { partsOf } from "../route.js";

const MOST_CANDIDATES = 6;
const REASONS = {
  unknown: ["Unknown", "Nothing in the catalogue is a clear match."],
  unsure: ["Unsure", "The name is a close call."],
  disputed: ["Disputed", "It no longer looks like its label."],
};

export function questionItem({ reason, facings, candidates }) {
  const ticks = facings.map(() =>
    h("input", {
      type: "checkbox",
      checked: true,
      "aria-label": "Belongs in the group",
      onclick: (event) => event.detail && event.target.blur(),
    }),
  );
  const crop = (facing, position) =>
    h(
      "label.crop",
      cropPicture(facing, facing.box),
      ticks[position],
      h("small.name", partsOf(facing.camera).join(" / ")),
    );

  async function decide(path, fields, verb) {
    const ticked = facings.filter((_, position) => ticks[position].checked);
    if (!ticked.length) throw new Error("Tick at least one facing.");
    await send("POST", ["review", path], { facings: ticked, ...fields });
    const others = facings.filter((facing) => !ticked.includes(facing));
    const rest = others.length > 0 && questionItem({ reason, facings: others, candidates });
    return { message: `${counted(ticked.length, "facing")} ${verb}.`, rest };
  }

  const [title, cause] = REASONS[reason];
  const several = facings.length > 1;
  return {
    element: [
      h("h2", several ? `${facings.length} facings that look alike` : "One facing", badge(title, "warn")),
      h("p.muted", cause, several && " Untick any that differs, and it is asked about next."),
      h(".crops", facings.map(crop)),
    ],
    candidates: candidates.slice(0, MOST_CANDIDATES),
    choose: (product, author) => decide("answer", { product, author }, `named ${nameOf(product)}`),
    discarding: "Not a product",
    discard: () => decide("dismiss", {}, "dismissed"),
  };
}

export function suspectItem(suspect) {
  const { id, product, suggested, author: labeller, source } = suspect;
  const settle = (verdict, message) => send("POST", ["review", "suspects", id], verdict).then(() => ({ message }));
  return {
    element: [
      h("h2", `Labelled ${nameOf(product)}`, badge("Doubtful", "warn")),
      h("p.muted", `It looks more like ${nameOf(suggested)}. Labelled by ${labeller}, in ${source}.`),
      h(".crops.single", h(".crop", picture(exampleUrl(suspect)))),
    ],
    candidates: [suggested, product],
    current: product,
    choose: (chosen, author) =>
      chosen === product
        ? settle({ action: "keep", author }, "The label stays.")
        : settle({ action: "correct", product: chosen, author }, `Corrected to ${nameOf(chosen)}.`),
    discarding: "Remove the label",
    discard: (author) => settle({ action: "remove", author }, "The label is removed."),
  };
}
