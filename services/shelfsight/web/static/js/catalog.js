// Products' names, and search as you type. The whole list is fetched once and searched here, so no key waits.

import { get, send } from "./api.js";
import { ask, field } from "./dialogs.js";

let listing;
const names = new Map();

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Takes the `names` that come with an answer from the server. */
export function learnNames(answer) {
  for (const [id, name] of Object.entries(answer.names)) names.set(id, name);
  return answer;
}

export function nameOf(id) {
  return id ? names.get(id) || id : "Unknown product";
}

function indexed([id, name, brand, category]) {
  names.set(id, name);
  const title = folded(name || id);
  return { id, brand, category, title, text: ` ${title} ${folded(`${brand} ${id} ${category}`)}` };
}

export function products() {
  listing ??= get("products").then((answer) => answer.products.map(indexed));
  listing.catch(forgetProducts);
  return listing;
}

export function forgetProducts() {
  listing = undefined;
}

/** Those that hold every word: first an exact match, then names that begin so, then whole words' beginnings. */
export function search(list, query) {
  const wanted = folded(query).trim();
  const words = wanted.split(/\s+/).map((word) => word.replace(/^0+(?=\d{7})/, ""));
  const beginnings = words.map((word) => ` ${word}`);
  const ranks = [[], [], [], []];
  for (const product of list) {
    if (!words.every((word) => product.text.includes(word))) continue;
    if (product.title === wanted || product.id === query.trim()) ranks[0].push(product);
    else if (product.title.startsWith(wanted)) ranks[1].push(product);
    else ranks[beginnings.every((word) => product.text.includes(word)) ? 2 : 3].push(product);
  }
  return [].concat(...ranks);
}

/** Resolves to the new product's id, or null. */
export function askForNewProduct(typed = "") {
  const isBarcode = /^\d{8,14}$/.test(typed);
  const body = [
    field("Name", { name: "name", value: isBarcode ? "" : typed, required: true, maxlength: 200 }),
    field(
      "Barcode or id",
      { name: "id", value: isBarcode ? typed : "", maxlength: 200 },
      "If empty, the name is the id.",
    ),
    field("Brand", { name: "brand", maxlength: 200 }),
    field("Category", { name: "category", maxlength: 200 }),
  ];
  const submit = async (details) => {
    const list = await products();
    const { product } = await send("POST", ["products"], details).catch((error) => {
      // Someone else has added it since the list was fetched.
      if (error.status === 409) forgetProducts();
      throw error;
    });
    list.unshift(indexed(product));
    return product[0];
  };
  return ask({ title: "Add a product", body, action: "Add product", submit });
}
