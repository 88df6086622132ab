// A labeller's work as a list of edits, which can be laid over any revision of the frame's labels.
// That one step restores a draft after a reload, and merges with someone who saved first.

import { iou, least } from "../photo/boxes.js";

const SAME_BOX_IOU = 0.5;

/** An edit has the facing as it `was` loaded and as it is `now`. One is null for a box that was drawn or deleted. */
export function editsOf(loaded, facings) {
  const [before, after] = [loaded, facings].map((list) => new Map(list.map((facing) => [facing.key, facing])));
  const essence = (facing) =>
    facing ? { box: facing.box, product: facing.product, label: facing.label, clash: facing.clash } : null;
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => before.get(key) !== after.get(key))
    .map((key) => ({ was: essence(before.get(key)), now: essence(after.get(key)) }));
}

/** Where someone else has since decided otherwise, the facing gets a `clash` for the labeller to settle. */
export function withEdits(loaded, edits, newFacing) {
  const untouched = new Set(loaded);
  const edited = [];
  for (const { was, now } of edits) {
    const { box } = was ?? now;
    const near = [...untouched].filter((facing) => iou(facing.box, box) >= SAME_BOX_IOU && (was || facing.label));
    const theirs = least(near, (facing) => -iou(facing.box, box));
    untouched.delete(theirs);
    // Leaving a pre-label as it was is no decision against a correction.
    const renamed = theirs?.label && theirs.label !== was?.label && theirs.product !== was?.product;
    const reshaped = String(now?.box) !== String(was?.box) ? { box: now?.box } : {};
    if (!now) {
      if (renamed) edited.push({ ...theirs, clash: { author: theirs.author, product: theirs.product, deleted: true } });
    } else if (!theirs) {
      edited.push({ ...newFacing(now.box), product: now.product, clash: was ? { product: null } : now.clash });
    } else if (renamed && now.product === was?.product) {
      edited.push({ ...theirs, ...reshaped });
    } else {
      const differs = renamed && theirs.product !== now.product;
      const clash = differs ? { author: theirs.author, product: theirs.product } : now.clash;
      edited.push({ ...theirs, ...reshaped, product: now.product, clash, chosen: true });
    }
  }
  return [...untouched, ...edited];
}
