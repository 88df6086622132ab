// Drawing over a photo. A `rect` is [x, y, width, height] on the canvas.

import { nameOf } from "../catalog.js";
import { around, runsOf } from "./boxes.js";

export const COLOURS = {
  gap: "#f04438",
  doubt: "#fdb022",
  unknown: "#ffffff",
  chosen: "#2ee6c9",
  hidden: "#cdd5df",
  ink: "#0f1d2b",
};
export const TAG_PX = 14;
const PADDING_PX = 3;
const SQUEEZE = 1.15;
const LEAST_CAPTION_PX = 34;

const widths = new Map();

/** Always the same for a product. Reds and ambers are kept for trouble. */
export function colourOf(product) {
  if (!product) return COLOURS.unknown;
  let hash = 7;
  for (const character of product) hash = Math.imul(hash ^ character.codePointAt(0), 16777619) >>> 0;
  return `oklch(${0.8 + ((hash >>> 24) % 3) * 0.05} 0.11 ${115 + ((hash >>> 8) % 215)})`;
}

export function outline(context, rect, colour, { line = 1.5, dashed = false, tint = 0 } = {}) {
  if (!rect) return;
  if (tint) {
    context.globalAlpha = tint;
    context.fillStyle = colour;
    context.fillRect(...rect);
    context.globalAlpha = 1;
  }
  context.setLineDash(dashed ? [5, 3] : []);
  context.lineWidth = line;
  context.strokeStyle = colour;
  context.strokeRect(rect[0] + 1, rect[1] + 1, rect[2] - 2, rect[3] - 2);
}

/** Measuring is slow, and the same few hundred words come up in every painting. */
function widthOf(context, text) {
  if (!widths.has(text)) widths.set(text, context.measureText(text).width + 2 * PADDING_PX);
  return widths.get(text);
}

/** Text on a patch of colour, squeezed a little and then cut short if it is wider than `most` pixels. */
export function tag(context, text, x, y, colour, { most = Infinity, ink = COLOURS.ink } = {}) {
  const wide = widthOf(context, text);
  if (wide > most * SQUEEZE) {
    const letters = [...text];
    text = `${letters.slice(0, Math.max(1, Math.floor((letters.length * (most - 12)) / wide))).join("")}…`;
  }
  context.fillStyle = colour;
  context.fillRect(x, y, Math.min(wide, most), TAG_PX);
  context.fillStyle = ink;
  context.fillText(text, x + PADDING_PX, y + 11, Math.min(wide, most) - 2 * PADDING_PX);
}

/** Along the foot of a box that has room for it. A second line often holds the flavour. */
export function caption(context, rect, text, colour, ink) {
  if (!rect || rect[2] < LEAST_CAPTION_PX || rect[3] < 2.5 * TAG_PX) return;
  const [x, y, most, high] = rect;
  const lines = [];
  for (const word of text.split(/ (?=\S{3})/)) {
    const joined = `${lines.at(-1)} ${word}`;
    const fits =
      lines.length && (widthOf(context, joined) <= most * SQUEEZE || lines.length === (high > 4 * TAG_PX ? 2 : 1));
    if (fits) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  lines.forEach((line, number) =>
    tag(context, line, x, y + high - (lines.length - number) * TAG_PX, colour, { most, ink }),
  );
}

export function spotlight(context, rect) {
  outline(context, rect, COLOURS.ink, { line: 6 });
  outline(context, rect, COLOURS.chosen, { line: 3, tint: 0.18 });
}

/** Works out once what `paintProducts` needs in every frame. `facings` have a `box` and a `product`. */
export function layOut(facings) {
  const runs = runsOf(
    facings.filter((facing) => facing.product),
    (facing) => facing.product,
  );
  return {
    boxes: facings.map(({ box, product }) => ({ box, colour: colourOf(product), dashed: !product })),
    captions: runs.map((run) => ({
      box: around(run.map((facing) => facing.box)),
      text: nameOf(run[0].product),
      colour: colourOf(run[0].product),
    })),
  };
}

export function paintProducts(context, project, { boxes, captions }, { named = true } = {}) {
  for (const { box, colour, dashed } of boxes) outline(context, project(box), colour, { dashed });
  for (const { box, text, colour } of named ? captions : []) caption(context, project(box), text, colour);
}
