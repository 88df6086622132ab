// The side of the labelling screen: the selection with its candidates, or else what is on the frame.

import { nameOf } from "../catalog.js";
import { h } from "../dom.js";
import { counted, percent } from "../format.js";
import { icon } from "../icons.js";
import { badge, productRow } from "../parts.js";
import { height, width } from "../photo/boxes.js";
import { candidateGrid } from "../picker.js";
import { isDoubtful } from "./sheet.js";

const CROP_PX = 240;
const MOST_LISTED = 200;

export function selectionPanel(sheet, image, press) {
  const { selection, current } = sheet;
  const names = new Set(selection.map((facing) => facing.product));
  const title =
    names.size > 1 ? counted(names.size, "product") : current.product ? nameOf(current.product) : "No name yet";
  const action = (name, text, key) => h("button.button", { onclick: () => press(key) }, icon(name), text);
  const standing = selection.length > 1 ? badge(`${selection.length} boxes selected`, "accent") : standingOf(current);
  return [
    h(".subject", crop(image, sheet.frame, current.box), h("div", h("h2", title), standing)),
    current.clash && h("p.notice.bad", clashText(current.clash)),
    sheet.candidates.length
      ? candidateGrid(sheet.candidates, names.size === 1 && current.product, (id) => sheet.name(id))
      : h("p.muted", "Nothing in the catalogue looks like this yet. Type its name above."),
    h(".actions", action("run", "Whole run", "Run"), action("trash", "Delete", "Delete")),
  ];
}

export function framePanel(sheet) {
  const groups = [...Map.groupBy(sheet.facings, (facing) => facing.product)].sort((a, b) => b[1].length - a[1].length);
  const row = ([product, facings]) => productRow(product, facings.length, { onclick: () => sheet.select(facings) });
  return [
    h("p.muted", "Pick a box, or press ", h("kbd", "Space"), " for a doubtful one."),
    h("h3", "On this frame"),
    h(".product-rows", groups.slice(0, MOST_LISTED).map(row)),
  ];
}

function standingOf(facing) {
  if (facing.clash) return badge("To settle", "bad");
  if (!facing.product) return badge("Unknown", "warn");
  if (facing.chosen) return badge("Named by you", "accent");
  if (facing.label) return badge(`Confirmed by ${facing.author}`, "good");
  return badge(`Pre-label, ${percent(facing.confidence)} sure`, isDoubtful(facing) ? "warn" : "plain");
}

function clashText({ author, product, deleted }) {
  if (!product) return "Someone else has deleted this box. Name it to keep it, or delete it too.";
  const yours = deleted ? "You had deleted it. Pick a name, or delete it again." : "Pick the right name.";
  return `${author} has saved this as ${nameOf(product)}. ${yours}`;
}

/** Cut from the photo that is already here, so that it keeps up with the keys. */
function crop(image, frame, box) {
  const [zoom, toImage] = [CROP_PX / Math.max(width(box), height(box)), image.naturalWidth / frame.width];
  const canvas = h("canvas", { width: Math.ceil(width(box) * zoom), height: Math.ceil(height(box) * zoom) });
  const source = [box[0], box[1], width(box), height(box)].map((side) => side * toImage);
  if (toImage) canvas.getContext("2d").drawImage(image, ...source, 0, 0, canvas.width, canvas.height);
  return h("span.picture", canvas);
}
