// Shows the screen that the address names.

import { toast } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { editor } from "./label/editor.js";
import { empty } from "./parts.js";
import { company, link, pathOf, reload, route } from "./route.js";
import { catalogue } from "./screens/catalogue.js";
import { framesToLabel } from "./screens/frames-to-label.js";
import { overview } from "./screens/overview.js";
import { review } from "./screens/review.js";
import { shelf } from "./screens/shelf.js";
import { start } from "./screens/start.js";
import { tasks } from "./screens/tasks.js";
import { firstCompany, showSidebar } from "./sidebar.js";

/** Each takes the route and a signal that is aborted when the user leaves, and resolves to its element. */
const SCREENS = new Map(
  Object.entries({
    overview,
    shelf,
    tasks,
    label: (place, signal) => (place.parts.length ? editor : framesToLabel)(place, signal),
    review,
    products: catalogue,
    start,
  }),
);

const screen = document.getElementById("screen");
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  screen.setAttribute("aria-busy", "true");
  const content = await build(signal).catch(failure);
  if (signal.aborted) return;
  fill(screen, content).removeAttribute("aria-busy");
  scrollTo(0, 0);
}

async function build(signal) {
  if (location.hash.length < 3) history.replaceState(null, "", `#/${pathOf([await firstCompany()])}`);
  const place = route();
  if (place.company !== company()) return location.reload();
  showSidebar(place);
  return (
    SCREENS.get(place.screen)?.(place, signal) ??
    empty("alert", "No such page", "", h("a.button", { href: link() }, "Overview"))
  );
}

function failure(error) {
  return empty("alert", "This cannot be shown", error.message, h("button.button", { onclick: reload }, "Try again"));
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", ({ reason }) => reason.name === "AbortError" || toast(reason.message, "bad"));
addEventListener("error", ({ error }) => error && toast(error.message, "bad"));
show();
