// Naming something: by picture, or by searching the catalogue.

import { askForNewProduct, nameOf, products, search } from "./catalog.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { productPicture } from "./parts.js";

const MOST_RESULTS = 7;

/** Buttons numbered from 1, as their keys are. */
export function candidateGrid(ids, current, choose) {
  const button = (id, position) =>
    h(
      "button.candidate",
      { type: "button", title: nameOf(id), "aria-pressed": String(id === current), onclick: () => choose(id) },
      productPicture(id),
      h("kbd", String(position + 1)),
      h("span.name", nameOf(id)),
    );
  return h(".candidates", ids.map(button));
}

/** `leave` is called when the field should give up the keyboard. */
export function productSearch(choose, leave) {
  let found = [];
  let active = 0;
  let searching = Promise.resolve();
  const results = h("ul.results", {
    id: "product-results",
    role: "listbox",
    onmousedown: (event) => event.preventDefault(),
  });

  function show() {
    const typed = input.value.trim();
    const option = (position, ...content) =>
      h(
        "li",
        {
          id: `result-${position}`,
          role: "option",
          "aria-selected": String(position === active),
          onclick: () => take(position),
        },
        content,
      );
    const row = ({ id, brand }, position) =>
      option(position, productPicture(id), h("span", h("strong", nameOf(id)), h("small", details(id, brand))));
    fill(
      results,
      typed && [
        found.map(row),
        option(found.length, h("span.picture", icon("plus")), h("span", `Add “${typed}” as a new product`)),
      ],
    );
    input.setAttribute("aria-expanded", String(Boolean(typed)));
    input.setAttribute("aria-activedescendant", `result-${active}`);
  }

  async function oninput() {
    found = search(await products(), input.value).slice(0, MOST_RESULTS);
    active = 0;
    show();
  }

  async function take(position) {
    const typed = input.value.trim();
    const known = found[position]?.id;
    close();
    const id = known ?? (await askForNewProduct(typed));
    if (id) choose(id);
  }

  function close() {
    input.value = "";
    show();
    leave();
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      active = (active + step + found.length + 1) % (found.length + 1);
      show();
    } else if (event.key === "Enter" && input.value.trim() && !event.isComposing) {
      event.preventDefault();
      searching.then(() => take(active));
    } else if (event.key === "Escape") close();
  }

  const input = h("input", {
    role: "combobox",
    placeholder: "Search or add a product",
    "aria-label": "Search products",
    "aria-controls": results.id,
    autocomplete: "off",
    oninput: () => (searching = oninput()),
    onkeydown,
  });
  products();
  return { element: h(".search", icon("search"), input, h("kbd", "/"), results), focus: () => input.focus() };
}

function details(id, brand) {
  return [brand, id !== nameOf(id) && id].filter(Boolean).join(" · ");
}
