// Stores and cameras at a glance, worst first.

import { get, keepFresh, url } from "../api.js";
import { lineChart } from "../charts.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { card, empty, heading, select, tabs } from "../parts.js";
import { go, link, partsOf } from "../route.js";
import { can } from "../session.js";
import { brandBars, missingBars, storeOf, storeRows, taskBars, tiles } from "./overview-figures.js";
import { PERIODS, availabilityOver, datesOf, datesText } from "./periods.js";
import { findingBadges, shelfCard, stockFigure } from "./shelf-card.js";

const FIRST_CARDS = 8;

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
    if (!all.length && can("admin")) return signal.aborted || location.replace(link("start"));
    if (!all.length) return fill(page, empty("camera", "No shelves yet", "They appear once a camera sends a photo."));
    const shelves = all.filter((shelf) => !store || storeOf(shelf) === store);
    const newest = (shelves.length ? shelves : all).reduce((a, b) => (a.captured_ms > b.captured_ms ? a : b));
    const scope = { store, ...datesOf(period, newest.captured_ms, zones[storeOf(newest)]) };
    const by = ["", period.step, "store", "product", "brand"].join(";");
    const [[total], series, stores, products, brands] = (await get("figures", { ...scope, by })).tables;
    const storeChoices = [["", "All stores"], ...Object.keys(zones).map((name) => [name, name])];
    const rankings = [
      new Set(shelves.map(storeOf)).size > 1 && card("Stores", "Worst first", storeRows(stores, shelves, period)),
      card("Open tasks", h("a", { href: link("tasks", { store }) }, "See all"), taskBars(shelves)),
      card("Most often missing", "Availability", missingBars(products)),
      card("Share of shelf", "A brand in its categories", brandBars(brands)),
    ].filter(Boolean);
    const shelfLink = (shelf) => link("shelf", partsOf(shelf.shelf));
    fill(
      page,
      heading(
        store || "Overview",
        datesText(scope),
        select("Store", storeChoices, store, (name) => go("overview", { store: name, period: period.key })),
        tabs(
          PERIODS.map(({ key, text }) => [text, link("overview", { store, period: key })]),
          PERIODS.indexOf(period),
        ),
        h(
          "a.button.desk-only",
          { href: url("figures.csv", { ...scope, by: "store,product,day" }), download: "" },
          icon("download"),
          "CSV",
        ),
      ),
      tiles(total, shelves, store),
      h(
        ".split",
        card(
          "On-shelf availability",
          `By ${period.step}`,
          lineChart(availabilityOver(series, period.step), "Availability over time"),
        ),
        rankings.shift(),
      ),
      h(
        "h2.section",
        "Shelves",
        h("span.aside", shelves.length > mostCards ? `The worst ${mostCards} of ${shelves.length}` : "Worst first"),
      ),
      h(
        ".cards",
        shelves
          .slice(0, mostCards)
          .map((one) => shelfCard(one, zones, shelfLink(one), stockFigure(one), findingBadges(one))),
      ),
      shelves.length > mostCards && h("button.button", { onclick: showMore }, "Show more shelves"),
      h(".rankings", rankings),
    );
  }

  await refresh();
  keepFresh(refresh, signal, 60);
  return page;
}
