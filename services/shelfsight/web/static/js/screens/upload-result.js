// Waits for an uploaded photo to pass the stages, and shows what they made of it.

import { framePath, get, poll } from "../api.js";
import { learnNames } from "../catalog.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { ShelfView } from "../photo/shelf-view.js";
import { link, partsOf } from "../route.js";

const PATIENCE_MS = 300_000;
const ADVICE = {
  dark: "The photo is too dark to read.",
  "blown out": "The photo is too bright to read.",
  blurred: "The photo is too blurred to read.",
  smeared: "The photo is too smeared to read.",
  moved: "This is another view than the camera's last. For another shelf, give it a name of its own.",
};

export async function showResult(result, sent, signal) {
  const waiting = (glyph, text) => fill(result, h(".awaited", glyph, h("p", text)));
  waiting(h("span.spinner"), "Looking at the shelf…");
  const unlessMissing = (error) => (error.status === 404 ? null : Promise.reject(error));
  const patience = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]);
  const frame = await poll(() => get(framePath(sent)).catch(unlessMissing), patience).catch((error) => {
    const cause = error.name === "TimeoutError" ? "Check that the services are running." : error.message;
    waiting(icon("alert"), `The photo is stored, but has no result yet. ${cause}`);
  });
  if (!frame) return;
  const view = new ShelfView(() => {}, signal);
  (await view.prepare(learnNames(frame)))();
  const named = frame.facings.filter((facing) => facing.product).length;
  const figure = (count, text) => h("div", h("strong", String(count)), h("small", text));
  const [shelf = frame.camera] = frame.shelves;
  const complete = named === frame.facings.length;
  fill(
    result,
    view.stage.element,
    ADVICE[frame.quality] && h("p.notice.warn", ADVICE[frame.quality]),
    h(
      "footer",
      h(
        ".counts",
        figure(frame.facings.length, "facings found"),
        figure(named, "named"),
        figure(view.gaps.length, view.gaps.length === 1 ? "gap" : "gaps"),
      ),
      h(
        ".actions",
        h(
          complete ? "a.button.primary" : "a.button",
          { href: link("shelf", partsOf(shelf), { frame: frame.frame_id }) },
          "Open the shelf",
        ),
        !complete &&
          h(
            "a.button.primary",
            { href: link("label", partsOf(frame.camera), frame.frame_id, { shelf: partsOf(shelf)[1] }) },
            named ? "Name the rest" : "Name the products",
          ),
      ),
    ),
  );
  result.scrollIntoView({ block: "nearest", behavior: "smooth" });
}
