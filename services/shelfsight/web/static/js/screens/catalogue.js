// The company's products.

import { send } from "../api.js";
import { askForNewProduct, forgetProducts, nameOf, products, search } from "../catalog.js";
import { showFaults, toast } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { empty, fileButton, heading, productPicture } from "../parts.js";
import { reload } from "../route.js";
import { can, canEverywhere } from "../session.js";

const MOST_SHOWN = 48;

export async function catalogue() {
  forgetProducts();
  const all = await products();
  const [list, note] = [h(".cards.products"), h("p.muted")];

  function show(query) {
    const found = query.trim() ? search(all, query) : all;
    fill(list, found.slice(0, MOST_SHOWN).map(productCard));
    fill(
      note,
      found.length > MOST_SHOWN
        ? `The first ${MOST_SHOWN} of ${found.length.toLocaleString("en")}. Type to narrow them.`
        : !found.length && "None match.",
    );
  }

  show("");
  const input = h("input", {
    type: "search",
    placeholder: "Name, brand, category or barcode",
    "aria-label": "Search products",
    oninput: () => show(input.value),
  });
  const add = h(
    "button.button.primary",
    { onclick: async () => (await askForNewProduct()) && reload() },
    icon("plus"),
    "Add a product",
  );
  return [
    heading(
      "Products",
      counted(all.length, "product"),
      canEverywhere("admin") && fileButton("Import CSV or XLSX", ".csv,.xlsx", importSheet),
      can("label") && add,
    ),
    all.length
      ? [h(".search.wide", icon("search"), input), list, note]
      : empty(
          "products",
          "No products yet",
          "Import your product list, upload pack shots, or name products as you label.",
        ),
  ];
}

async function importSheet(file) {
  const answer = await send("POST", ["products", "sheet", { file_name: file.name }], file).catch(showFaults);
  if (!answer?.rows) return;
  toast(`Read ${counted(answer.rows, "product")}, of which ${answer.changed} were new or changed.`);
  reload();
}

function productCard({ id, brand, category }) {
  async function addPackShot(file) {
    await send("POST", ["products", "pack-shot", { file_name: file.name, product: id }], file);
    toast(`Added a picture of ${nameOf(id)}.`);
    reload();
  }

  const details = [brand, category, id !== nameOf(id) && id].filter(Boolean).join(" · ");
  return h(
    "article.card.product",
    productPicture(id),
    h("h3", nameOf(id)),
    h("small", details),
    canEverywhere("admin") && fileButton("Add a picture", "image/*", addPackShot),
  );
}
