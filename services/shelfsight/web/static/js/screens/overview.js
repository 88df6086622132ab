// Stores and cameras at a glance, worst first.

import { get, keepFresh, url } from "../api.js";
import { bars, lineChart } from "../charts.js";
import { fill, h } from "../dom.js";
import { HOUR, counted, duration, percent, sentence } from "../format.js";
import { icon } from "../icons.js";
import { isCameraTrouble, tally, toneOf } from "../kinds.js";
import { card, heading, meter, select, tabs } from "../parts.js";
import { go, link, partsOf } from "../route.js";
import { PERIODS, availabilityOver, datesOf, datesText } from "./periods.js";
import { availabilityTone, findingBadges, shelfCard, stockFigure } from "./shelf-card.js";

const MOST_BARS = 6;
const FIRST_CARDS = 8;
const storeOf = (shelf) => partsOf(shelf.shelf)[0];

export async function overview({ query }, signal) {
  const store = query.get("store") ?? "";
  const period = PERIODS.find(({ key }) => key === query.get("period")) ?? PERIODS[0];
  const page = h(".overview");
  let mostCards = FIRST_CARDS;

  function showMore() {
    mostCards *= 4;
    return refresh();
  }

  async function refresh() {
    const { shelves: all, time_zones: zones } = await get("shelves");
    if (!all.length) return signal.aborted || location.replace(link("start"));
    const shelves = all.filter((shelf) => !store || storeOf(shelf) === store);
    const newest = (shelves.length ? shelves : all).reduce((a, b) => (a.captured_ms > b.captured_ms ? a : b));
    const scope = { store, ...datesOf(period, newest.captured_ms, zones[storeOf(newest)]) };
    const groupings = ["", period.step, "store", "product", "brand"];
    const [[total], series, stores, products, brands] = await Promise.all(groupings.map(async (by) => (await get("figures", { ...scope, by })).rows));
    const storeChoices = [["", "All stores"], ...Object.keys(zones).map((name) => [name, name])];
    const shelfLink = (shelf) => link("shelf", partsOf(shelf.shelf));
    fill(
      page,
      heading(
        store || "Overview",
        datesText(scope),
        select("Store", storeChoices, store, (name) => go("overview", { store: name, period: period.key })),
        tabs(PERIODS.map(({ key, text }) => [text, link("overview", { store, period: key })]), PERIODS.indexOf(period)),
        h("a.button.desk-only", { href: url("figures.csv", { ...scope, by: "store,product,day" }), download: "" }, icon("download"), "CSV"),
      ),
      tiles(total, shelves, store),
      h(
        ".split",
        card("On-shelf availability", `By ${period.step}`, lineChart(availabilityOver(series, period.step), "Availability over time")),
        card("Stores", "Worst first", storeRows(stores, shelves, period)),
      ),
      h("h2.section", "Shelves", h("span.aside", shelves.length > mostCards ? `The worst ${mostCards} of ${shelves.length}` : "Worst first")),
      h(".cards", shelves.slice(0, mostCards).map((one) => shelfCard(one, zones, shelfLink(one), stockFigure(one), findingBadges(one)))),
      shelves.length > mostCards && h("button.button", { onclick: showMore }, "Show more shelves"),
      h(
        ".thirds",
        card("Open tasks", h("a", { href: link("tasks", { store }) }, "See all"), taskBars(shelves)),
        card("Most often missing", "Availability", missingBars(products)),
        card("Share of shelf", "A brand in its categories", brandBars(brands)),
      ),
    );
  }

  await refresh();
  keepFresh(refresh, signal, 60);
  return page;
}

function tiles(total, shelves, store) {
  const kinds = shelves.flatMap((shelf) => shelf.kinds);
  const cameras = (list) => new Set(list.map((shelf) => shelf.camera)).size;
  const troubled = cameras(shelves.filter((shelf) => shelf.kinds.some(isCameraTrouble)));
  const { availability, compliance, time_to_restock: restock } = total ?? {};
  const tile = (title, value, note, href) => h(href ? "a.card.tile" : ".card.tile", { href }, h("span", title), h("strong", value), h("small", note));
  return h(
    ".tiles",
    tile("Availability", percent(availability?.value, 1), `of ${counted(Math.round(availability?.denominator ?? 0), "product hour")}`),
    tile("Open tasks", String(kinds.length), `${kinds.filter((kind) => kind === "out of stock").length} out of stock`, link("tasks", { store })),
    tile("Time to restock", duration(restock?.value && restock.value * HOUR), restock?.denominator ? `over ${counted(restock.denominator, "restocking")}` : "Nothing restocked yet"),
    tile("Compliance", percent(compliance?.value, 1), compliance?.denominator ? "of planned positions" : "No planogram yet"),
    tile("Cameras working", `${cameras(shelves) - troubled} of ${cameras(shelves)}`, troubled ? `${troubled} to look at` : "None in trouble"),
  );
}

function taskBars(shelves) {
  const counts = tally(shelves.flatMap((shelf) => shelf.kinds)).sort((a, b) => b[1] - a[1]);
  const bar = ([kind, count]) => ({ label: sentence(kind), share: count / counts[0][1], text: String(count), tone: toneOf(kind) });
  return counts.length ? bars(counts.map(bar)) : h("p.muted.no-chart", "Nothing to do.");
}

function storeRows(rows, shelves, period) {
  const availability = new Map(rows.map((row) => [row.store, row.availability.value]));
  const stores = [...Map.groupBy(shelves, storeOf)].sort(([a], [b]) => (availability.get(a) ?? -1) - (availability.get(b) ?? -1));
  const row = ([store, own]) => {
    const share = availability.get(store);
    const note = `${counted(own.length, "shelf", "shelves")} · ${counted(own.flatMap((shelf) => shelf.kinds).length, "task")}`;
    const name = h("span.name", h("a", { href: link("overview", { store, period: period.key }) }, store), h("small", note));
    return h("li", name, meter(share ?? 0, availabilityTone(share)), h("strong", percent(share, 1)));
  };
  return h("ul.bars.stores", stores.map(row));
}

function missingBars(rows) {
  const missing = rows.filter(({ availability }) => (availability.value ?? 1) < 1).sort((a, b) => a.availability.value - b.availability.value);
  const bar = ({ product_name, product_id, availability: { value } }) => ({
    label: product_name ?? product_id,
    share: value,
    text: percent(value),
    tone: availabilityTone(value),
  });
  return missing.length ? bars(missing.slice(0, MOST_BARS).map(bar)) : h("p.muted.no-chart", "Nothing was missing.");
}

function brandBars(rows) {
  const ranked = rows.filter((row) => row.brand && row.share_of_shelf.value).sort((a, b) => b.share_of_shelf.value - a.share_of_shelf.value);
  const bar = ({ brand, share_of_shelf: { value } }) => ({ label: brand, share: value, text: percent(value) });
  return ranked.length ? bars(ranked.slice(0, MOST_BARS).map(bar)) : h("p.muted.no-chart", "Import a product list with brands to see this.");
}
