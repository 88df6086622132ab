// One shelf: its photo with products, gaps and findings, at any moment.

import { framePath, get, keepFresh } from "../api.js";
import { learnNames } from "../catalog.js";
import { fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { icon } from "../icons.js";
import { badge, heading } from "../parts.js";
import { ShelfView } from "../photo/shelf-view.js";
import { link, partsOf } from "../route.js";
import { can } from "../session.js";
import { planogramMenu } from "./shelf-planogram.js";
import { shelfSummary } from "./shelf-summary.js";
import { Timeline } from "./timeline.js";
import { whyThisName } from "./why.js";

export async function shelf({ parts: [store, name], query }, signal) {
  const fetchShelf = (until_ms) => get("shelves", store, name, { until_ms });
  const details = await fetchShelf();
  const [side, quality] = [h("aside.side"), h(".verdict-on-photo")];
  const labelLink = h("a.button.primary", icon("label"), "Label this frame");
  const view = new ShelfView(showSide, signal);
  const timeline = new Timeline(details, fetchShelf, showFrame);
  let wanted;
  view.stage.element.append(quality);

  function showSide() {
    fill(
      side,
      view.selected ? whyThisName(view.frame, view.selected, name, () => view.select(null)) : shelfSummary(view),
    );
  }

  async function showFrame(frame_id) {
    wanted = frame_id;
    const frame = learnNames(await get(framePath({ camera: details.camera, frame_id }), { shelf: name }));
    const swap = wanted === frame_id && (await view.prepare(frame));
    if (wanted !== frame_id) return;
    swap();
    fill(quality, frame.quality !== "ok" && badge(`${sentence(frame.quality)} frame`, "dark"));
    labelLink.href = link("label", partsOf(frame.camera), frame_id, { shelf: name });
  }

  const first = query.get("frame") ?? (details.good_frame_id || details.frame_id);
  await timeline.moveTo(first);
  await showFrame(first);
  keepFresh(async () => timeline.extend(await fetchShelf()), signal);
  const subtitle = [h("a", { href: link("overview", { store }) }, store), ` · camera ${partsOf(details.camera)[1]}`];
  return h(
    ".shelf",
    heading(
      name,
      subtitle,
      can("admin") && planogramMenu(details, () => view.frame),
      can("label") && labelLink,
    ),
    h(
      "section.card.viewer",
      h("header", view.layerSwitches(), view.stage.controls),
      view.stage.element,
      timeline.element,
    ),
    side,
  );
}
