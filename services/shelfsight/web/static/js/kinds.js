// How each kind of finding looks.

import { sentence } from "./format.js";
import { badge } from "./parts.js";

const TONES = {
  "out of stock": "bad",
  "low stock": "warn",
  misplaced: "violet",
  "planogram mismatch": "blue",
  "unknown product": "plain",
};
const MARKS = {
  bad: "#f04438",
  warn: "#fdb022",
  violet: "#b692f6",
  blue: "#53b1fd",
  plain: "#ffffff",
  dark: "#ffffff",
};

export const isCameraTrouble = (kind) => kind.startsWith("camera");

export const toneOf = (kind) => TONES[kind] ?? "dark";

/** The colour that marks it on a photo. */
export const markOf = (kind) => MARKS[toneOf(kind)];

export const kindBadge = (kind, count) => badge(count ? `${count} ${kind}` : sentence(kind), toneOf(kind));

/** Pairs of a kind and its count, in the order of their first appearance. */
export function tally(kinds) {
  return [...Map.groupBy(kinds, (kind) => kind)].map(([kind, own]) => [kind, own.length]);
}
