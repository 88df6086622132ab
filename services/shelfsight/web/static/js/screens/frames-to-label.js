// Where labelling starts: unsaved drafts, and each shelf's latest good frame.

import { get } from "../api.js";
import { h } from "../dom.js";
import { counted, when } from "../format.js";
import { drafts } from "../label/sheet.js";
import { badge, card, empty, heading } from "../parts.js";
import { link, partsOf } from "../route.js";
import { can } from "../session.js";
import { shelfCard } from "./shelf-card.js";

export async function framesToLabel() {
  const { shelves, time_zones: zones } = await get("shelves-to-label");
  const frameLink = (frame) => link("label", partsOf(frame.camera), frame.frame_id);
  const draftRow = (draft) => {
    const [store, camera] = partsOf(draft.camera);
    const text = `${store} / ${camera} · ${when(draft.captured_ms, zones[store])}`;
    return h("li", h("a", { href: frameLink(draft) }, text), badge(counted(draft.edits.length, "change"), "accent"));
  };
  const frameCard = (shelf) => {
    const unknown = shelf.unknown_facings ? badge(`${shelf.unknown_facings} unnamed`, "warn") : badge("All named");
    return shelfCard(
      shelf,
      zones,
      frameLink(shelf),
      null,
      badge(counted(shelf.facings, "facing")),
      shelf.labels ? badge("Confirmed", "good") : unknown,
    );
  };
  const unsaved = drafts();
  return [
    heading(
      "Label",
      "Confirm one frame from each camera every few days. Those with the most unnamed packs come first.",
    ),
    unsaved.length > 0 && card("Not confirmed yet", "Kept in this browser", h("ul.drafts", unsaved.map(draftRow))),
    shelves.length
      ? h(".cards", shelves.map(frameCard))
      : empty(
          "label",
          "No frames yet",
          "Labelling starts from a photo of a shelf.",
          can("admin") && h("a.button.primary", { href: link("start") }, "Upload a photo"),
        ),
  ];
}
