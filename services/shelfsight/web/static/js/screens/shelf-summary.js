// Beside a shelf's photo: the findings that were open, and the products that were there.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { kindBadge } from "../kinds.js";
import { card, productRow } from "../parts.js";

const MOST_LISTED = 200;

export function shelfSummary(view) {
  const { findings, facings } = view.frame;
  const pointing = (boxes) => ({
    onpointerenter: () => view.highlight(boxes),
    onpointerleave: () => view.highlight([]),
  });
  const finding = ({ kind, title, detail, boxes }) =>
    h("li", pointing(boxes), kindBadge(kind), h("strong", title), h("p.detail", detail));
  const pick = (facing) => {
    view.select(facing);
    view.stage.element.scrollIntoView({ block: "nearest" });
  };
  const product = ([id, own]) =>
    productRow(id, own.length, { onclick: () => pick(own[0]), ...pointing(own.map(({ box }) => box)) });
  const products = [...Map.groupBy(facings, (facing) => facing.product)].sort((a, b) => b[1].length - a[1].length);
  return [
    card(
      "Findings",
      findings.length ? `${findings.length} open` : null,
      findings.length ? h("ul.findings", findings.map(finding)) : h("p.muted", "None at this time."),
    ),
    card(
      "Products",
      counted(facings.length, "facing"),
      h("p.muted", facings.length ? "Pick one to see why it has its name." : "None can be seen in this frame."),
      h(".product-rows", products.slice(0, MOST_LISTED).map(product)),
    ),
  ];
}
