// The navigation: down the side of a wide window, and along the foot of a phone.

import { request } from "./api.js";
import { askAuthor, knownAuthor } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { select } from "./parts.js";
import { link, pathOf } from "./route.js";

const ENTRIES = [
  ["overview", "Overview", "overview"],
  ["tasks", "Tasks", "tasks"],
  ["label", "Label", "label"],
  ["review", "Review", "review"],
  ["products", "Products", "products"],
  ["start", "Upload", "upload"],
];

const companies = request("api/companies").then(
  (answer) => answer.companies,
  () => [],
);
const person = h("button.person", { onclick: askAuthor });

function showPerson() {
  fill(person, icon("person"), h("span", knownAuthor() ?? "Your name"));
}

addEventListener("author", showPerson);

export function showSidebar({ company, screen }) {
  const current = screen === "shelf" ? "overview" : screen;
  const entry = ([name, text, glyph]) =>
    h("a", { href: link(name), "aria-current": name === current && "page" }, icon(glyph), text);
  const switcher = h(".company");
  const brand = h("a.brand", { href: link() }, h("img", { src: "static/logo.svg", alt: "" }), "shelfsight");
  showPerson();
  fill(document.getElementById("sidebar"), brand, switcher, h("nav", ENTRIES.map(entry)), person);
  companies.then((known) => {
    const choices = [...new Set([company, ...known])].map((name) => [name, name]);
    if (choices.length > 1)
      fill(
        switcher,
        select("Company", choices, company, (name) => (location.hash = `#/${pathOf([name])}`)),
      );
  });
}

/** For an address that names no company: `default`, unless only others have shelves. */
export async function firstCompany() {
  const known = await companies;
  return known.includes("default") || !known.length ? "default" : known[0];
}
