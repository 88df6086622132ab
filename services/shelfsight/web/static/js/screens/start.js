// From no data to a recognised shelf, and later the place to add photos by hand.

import { get, poll, send } from "../api.js";
import { forgetProducts } from "../catalog.js";
import { field } from "../dialogs.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { heading } from "../parts.js";
import { partsOf } from "../route.js";
import { canEverywhere, session } from "../session.js";
import { dropZone } from "./drop-zone.js";
import { showResult } from "./upload-result.js";

export async function start(_, signal) {
  const { shelves } = await get("shelves");
  const [lastStore, lastCamera] = shelves.length
    ? partsOf(shelves.reduce((a, b) => (a.captured_ms > b.captured_ms ? a : b)).camera)
    : [];
  const nameField = (label, name, value) =>
    field(label, {
      name,
      value,
      required: true,
      maxlength: 60,
      pattern: "[^.\\/\\\\][^\\/\\\\]*",
      title: "No slash, and no dot at the start",
    });
  const place = h(
    "form.place-fields",
    { onsubmit: (event) => event.preventDefault() },
    nameField("Store", "store", lastStore ?? session.stores[0] ?? "My store"),
    nameField("Shelf or camera", "camera", lastCamera ?? "Shelf 1"),
  );
  const result = h(
    ".result",
    h(".awaited", icon("camera"), h("p", "Your shelf appears here, with every product boxed.")),
  );

  const packShots = dropZone({
    label: "Pack shots",
    hint: "Named after their products: Oat milk.jpg",
    noun: "pack shot",
    upload: (file) => send("POST", ["products", "pack-shot", { file_name: file.name }], file).finally(forgetProducts),
  });
  const photos = dropZone({
    label: "Shelf photos",
    hint: "Taken from the front, and all from the same spot",
    noun: "photo",
    ready: () => place.reportValidity(),
    upload: (file) => {
      const { store, camera } = Object.fromEntries(new FormData(place));
      const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
      return send("POST", ["frames", store, camera, { file_name: file.name, time_zone }], file);
    },
    before: async () => {
      await packShots.finished();
      // A photo must not overtake the pack shots that are to name it.
      if (packShots.count()) await poll(async () => !(await get("backlog")).waiting, signal);
    },
    after: (frames) =>
      showResult(
        result,
        frames.reduce((a, b) => (a.frame_id > b.frame_id ? a : b)),
        signal,
      ),
  });

  let steps = 0;
  const step = (title, text, ...body) =>
    h(
      "section.card.step",
      h("header", h("span.number", String(++steps)), h("div", h("h2", title), h("p.muted", text))),
      body,
    );
  return h(
    ".start",
    shelves.length
      ? heading("Upload", "Add pack shots and shelf photos by hand.")
      : heading("Welcome to shelfsight", "From a photo to a recognised shelf."),
    canEverywhere("admin") && step("Show it your products", "Optional: you can name them later.", packShots.element),
    step("Add a photo of a shelf", "From a phone or a fixed camera.", place, photos.element),
    step("See what is on it", "Every pack gets a box, and a name if it is known.", result),
  );
}
