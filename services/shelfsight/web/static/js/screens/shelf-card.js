import { photoUrl } from "../api.js";
import { h } from "../dom.js";
import { ago, counted, percent, sentence } from "../format.js";
import { icon } from "../icons.js";
import { kindBadge, tally } from "../kinds.js";
import { badge } from "../parts.js";
import { partsOf } from "../route.js";

export const availabilityTone = (share) => (share >= 0.97 ? "good" : share >= 0.9 ? "warn" : "bad");

/** A shelf's latest photo and name, as a link, above whatever the screen has to say of it. */
export function shelfCard(shelf, timeZones, href, figure, ...badges) {
  const [store, name] = partsOf(shelf.shelf);
  const quality = shelf.quality !== "ok" && h("span.badge.dark", icon("camera"), sentence(shelf.quality));
  return h(
    "a.card.shelf-card",
    { href },
    h(".photo", h("img", { src: photoUrl(shelf, 640), alt: "", loading: "lazy" }), quality),
    h(".title", h("div", h("h3", name), h("small", `${store} · ${ago(shelf.captured_ms, timeZones[store])}`)), figure),
    h(".badges", badges),
  );
}

export function stockFigure({ present_products: present, expected_products: expected }) {
  const share = present / expected;
  const title = `${present} of ${counted(expected, "product")} on the shelf`;
  return (
    expected > 0 &&
    h(`.figure.${availabilityTone(share)}`, { title }, h("strong", percent(share)), h("small", "in stock"))
  );
}

export function findingBadges({ kinds }) {
  return kinds.length ? tally(kinds).map(([kind, count]) => kindBadge(kind, count)) : badge("Nothing to do", "good");
}
