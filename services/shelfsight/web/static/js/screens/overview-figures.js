// The overview's tiles and rankings.

import { bars } from "../charts.js";
import { h } from "../dom.js";
import { HOUR, counted, duration, percent, sentence } from "../format.js";
import { isCameraTrouble, tally, toneOf } from "../kinds.js";
import { meter } from "../parts.js";
import { link, partsOf } from "../route.js";
import { availabilityTone } from "./shelf-card.js";

const MOST_BARS = 6;

export const storeOf = (shelf) => partsOf(shelf.shelf)[0];

export function tiles(total, shelves, store) {
  const kinds = shelves.flatMap((shelf) => shelf.kinds);
  const cameras = (list) => new Set(list.map((shelf) => shelf.camera)).size;
  const troubled = cameras(shelves.filter((shelf) => shelf.kinds.some(isCameraTrouble)));
  const { availability, compliance, time_to_restock: restock } = total ?? {};
  const tile = (title, value, note, href) =>
    h(href ? "a.card.tile" : ".card.tile", { href }, h("span", title), h("strong", value), h("small", note));
  return h(
    ".tiles",
    tile(
      "Availability",
      percent(availability?.value, 1),
      `of ${counted(Math.round(availability?.denominator ?? 0), "product hour")}`,
    ),
    tile(
      "Open tasks",
      String(kinds.length),
      `${kinds.filter((kind) => kind === "out of stock").length} out of stock`,
      link("tasks", { store }),
    ),
    tile(
      "Time to restock",
      duration(restock?.value && restock.value * HOUR),
      restock?.denominator ? `over ${counted(restock.denominator, "restocking")}` : "Nothing restocked yet",
    ),
    tile(
      "Compliance",
      percent(compliance?.value, 1),
      compliance?.denominator ? "of planned positions" : "No planogram yet",
    ),
    tile(
      "Cameras working",
      `${cameras(shelves) - troubled} of ${cameras(shelves)}`,
      troubled ? `${troubled} to look at` : "None in trouble",
    ),
  );
}

export function taskBars(shelves) {
  const counts = tally(shelves.flatMap((shelf) => shelf.kinds)).sort((a, b) => b[1] - a[1]);
  const bar = ([kind, count]) => ({
    label: sentence(kind),
    share: count / counts[0][1],
    text: String(count),
    tone: toneOf(kind),
  });
  return counts.length ? bars(counts.map(bar)) : h("p.muted.no-chart", "Nothing to do.");
}

export function storeRows(rows, shelves, period) {
  const availability = new Map(rows.map((row) => [row.store, row.availability.value]));
  const stores = [...Map.groupBy(shelves, storeOf)].sort(
    ([a], [b]) => (availability.get(a) ?? -1) - (availability.get(b) ?? -1),
  );
  const row = ([store, own]) => {
    const share = availability.get(store);
    const tasks = own.flatMap((shelf) => shelf.kinds).length;
    const note = `${counted(own.length, "shelf", "shelves")} · ${counted(tasks, "task")}`;
    const name = h(
      "span.name",
      h("a", { href: link("overview", { store, period: period.key }) }, store),
      h("small", note),
    );
    return h("li", name, meter(share ?? 0, availabilityTone(share)), h("strong", percent(share, 1)));
  };
  return h("ul.bars.stores", stores.map(row));
}

export function missingBars(rows) {
  const missing = rows
    .filter(({ availability }) => (availability.value ?? 1) < 1)
    .sort((a, b) => a.availability.value - b.availability.value);
  const bar = ({ product_name, product_id, availability: { value } }) => ({
    label: product_name ?? product_id,
    share: value,
    text: percent(value),
    tone: availabilityTone(value),
  });
  return missing.length ? bars(missing.slice(0, MOST_BARS).map(bar)) : h("p.muted.no-chart", "Nothing was missing.");
}

export function brandBars(rows) {
  const ranked = rows
    .filter((row) => row.brand && row.share_of_shelf.value)
    .sort((a, b) => b.share_of_shelf.value - a.share_of_shelf.value);
  const bar = ({ brand, share_of_shelf: { value } }) => ({ label: brand, share: value, text: percent(value) });
  return ranked.length
    ? bars(ranked.slice(0, MOST_BARS).map(bar))
    : h("p.muted.no-chart", "Import a product list with brands to see this.");
}
