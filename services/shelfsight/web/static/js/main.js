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
import { signInScreen } from "./screens/sign-in.js";
import { start } from "./screens/start.js";
import { tasks } from "./screens/tasks.js";
import { loadSession, session } from "./session.js";
import { firstCompany, mayOpen, showSidebar } from "./sidebar.js";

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
let sessionLoaded;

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
  sessionLoaded ||= await loadSession().then(() => true);
  const isForeign = session.name && route().company !== firstCompany();
  if (location.hash.length < 3 || isForeign) history.replaceState(null, "", `#/${pathOf([firstCompany()])}`);
  const place = route();
  if (place.company !== company()) return location.reload();
  showSidebar(place);
  const home = h("a.button", { href: link() }, "Overview");
  if (!mayOpen(place.screen)) return empty("person", "Not for this token", `Its role is ${session.role}.`, home);
  return SCREENS.get(place.screen)?.(place, signal) ?? empty("alert", "No such page", "", home);
}

/** Signing in loads the page again, at the same address. */
function showSignIn() {
  visit.abort();
  removeEventListener("hashchange", show);
  fill(document.body, signInScreen(), fill(document.getElementById("toasts")));
  document.querySelector("input").focus();
}

function failure(error) {
  return empty("alert", "This cannot be shown", error.message, h("button.button", { onclick: reload }, "Try again"));
}

addEventListener("hashchange", show);
addEventListener("signed-out", showSignIn, { once: true });
addEventListener("unhandledrejection", ({ reason }) => {
  if (reason.name !== "AbortError" && reason.status !== 401) toast(reason.message, "bad");
});
addEventListener("error", ({ error }) => error && toast(error.message, "bad"));
show();
