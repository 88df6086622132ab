// The navigation: down the side of a wide window, and along the foot of a phone.

import { askAuthor, knownAuthor } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { select } from "./parts.js";
import { link, pathOf } from "./route.js";
import { can, session, signOut } from "./session.js";

const ENTRIES = [
  ["overview", "Overview", "overview"],
  ["tasks", "Tasks", "tasks"],
  ["label", "Label", "label"],
  ["review", "Review", "review"],
  ["products", "Products", "products"],
  ["start", "Upload", "upload"],
];
const NEEDED_ROLES = { label: "label", review: "label", start: "admin" };
const account = h(".account");

export const mayOpen = (screen) => can(NEEDED_ROLES[screen] ?? "read");

function showPerson() {
  const person = [icon("person"), h("span", knownAuthor() ?? "Your name")];
  if (!session.name) return fill(account, h("button.person", { onclick: askAuthor }, person));
  const reach = `${session.role} in ${session.stores.join(", ") || "every store"}`;
  fill(
    account,
    h(".person", { title: `${session.name}: ${reach}` }, person),
    h("button.person", { onclick: signOut, title: "Sign out", "aria-label": "Sign out" }, icon("leave")),
  );
}

addEventListener("author", showPerson);

export function showSidebar({ company, screen }) {
  const current = screen === "shelf" ? "overview" : screen;
  const entry = ([name, text, glyph]) =>
    h("a", { href: link(name), "aria-current": name === current && "page" }, icon(glyph), text);
  const choices = [...new Set([company, ...session.companies])].map((name) => [name, name]);
  const switcher = h(
    ".company",
    choices.length > 1 && select("Company", choices, company, (name) => (location.hash = `#/${pathOf([name])}`)),
  );
  const brand = h("a.brand", { href: link() }, h("img", { src: "static/logo.svg", alt: "" }), "shelfsight");
  showPerson();
  const entries = ENTRIES.filter(([name]) => mayOpen(name)).map(entry);
  fill(document.getElementById("sidebar"), brand, switcher, h("nav", entries), account);
}

/** For an address that names no company: `default`, unless only others have shelves. */
export function firstCompany() {
  const known = session.companies;
  return known.includes("default") || !known.length ? "default" : known[0];
}
