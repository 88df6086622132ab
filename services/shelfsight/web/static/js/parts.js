// Pieces that several screens share.

import { exampleUrl, photoUrl } from "./api.js";
import { nameOf } from "./catalog.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { colourOf } from "./photo/paint.js";

export function heading(title, subtitle, ...actions) {
  document.title = `${title} · shelfsight`;
  return h("header.heading", h("div", h("h1", title), subtitle && h("p", subtitle)), h(".actions", actions));
}

export function card(title, aside, ...body) {
  return h("section.card", h("header", h("h2", title), aside && h("span.aside", aside)), body);
}

export function empty(name, title, text, action) {
  return h(".empty", h(".emblem", icon(name)), h("h2", title), h("p", text), action);
}

export function badge(text, tone = "plain") {
  return h(`span.badge.${tone}`, text);
}

export function iconButton(name, label, onclick) {
  return h("button.button.square", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
}

/** `choices` are pairs of a text and its address. */
export function tabs(choices, current) {
  const tab = ([text, href], position) => h("a", { href, "aria-current": position === current && "true" }, text);
  return h("nav.tabs", choices.map(tab));
}

/** `choices` are pairs of a value and its text. */
export function select(label, choices, current, choose) {
  const options = choices.map(([value, text]) => h("option", { value, selected: value === current }, text));
  return h("select", { "aria-label": label, onchange: (event) => choose(event.target.value) }, options);
}

export function meter(share, tone = "accent") {
  return h(`span.meter.${tone}`, h("span", { style: { width: `${Math.min(1, Math.max(0, share)) * 100}%` } }));
}

export function picture(src, alt = "") {
  const onerror = (event) => event.target.replaceWith(icon("products"));
  return h("span.picture", h("img", { src, alt, loading: "lazy", draggable: "false", onerror }));
}

export const productPicture = (product) => picture(exampleUrl({ product }));

export const cropPicture = (frame, box) => picture(photoUrl(frame, 240, box));

/** With the colour that its boxes have on a photo. */
export function productRow(product, count, attributes) {
  return h(
    "button.product-row",
    attributes,
    product ? productPicture(product) : h("span.picture", icon("label")),
    h("span.name", nameOf(product)),
    h("span.count", { style: { background: colourOf(product) } }, String(count)),
  );
}

/** A button that opens the file chooser. */
export function fileButton(text, accept, take) {
  const onchange = ({ target }) => {
    take(target.files[0]);
    target.value = "";
  };
  return h("label.button", icon("upload"), text, h("input.unseen", { type: "file", accept, onchange }));
}
