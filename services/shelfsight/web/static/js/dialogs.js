// Messages and questions.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { session } from "./session.js";

const AUTHOR_KEY = "shelfsight.author";

export function toast(message, tone = "good") {
  const note = h(`.toast.${tone}`, icon(tone === "good" ? "check" : "alert"), h("span", message));
  fill(document.getElementById("toasts"), note);
  setTimeout(() => note.remove(), tone === "good" ? 4000 : 10_000);
}

export function field(label, attributes, hint) {
  return h(
    "label.field",
    h("span", label),
    h("input", { autocomplete: "off", ...attributes }),
    hint && h("small", hint),
  );
}

/** Resolves to what `submit` makes of the form's values, or to null if it is cancelled. An error keeps it open. */
export function ask({ title, body, action = "OK", cancel = "Cancel", submit = (values) => values }) {
  return new Promise((resolve) => {
    const problem = h("p.problem", { role: "alert" });
    const confirm = h("button.button.primary", action);
    const dismiss = cancel && h("button.button", { type: "button", onclick: () => dialog.close() }, cancel);
    const onsubmit = async (event) => {
      event.preventDefault();
      confirm.disabled = true;
      try {
        const answer = await submit(Object.fromEntries(new FormData(event.target)));
        dialog.close();
        resolve(answer);
      } catch (error) {
        fill(problem, error.message);
        confirm.disabled = false;
      }
    };
    const onclose = () => {
      dialog.remove();
      resolve(null);
    };
    const form = h("form", { onsubmit }, h("h2", title), body, problem, h("footer", confirm, dismiss));
    const dialog = h("dialog", { "aria-label": title, onclose }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}

export function knownAuthor() {
  return session.name || localStorage.getItem(AUTHOR_KEY);
}

export async function askAuthor() {
  const attributes = { name: "name", value: knownAuthor(), required: true, maxlength: 100, pattern: ".*\\S.*" };
  const body = field(
    "Your name",
    attributes,
    "It is kept with the labels that you confirm and the tasks that you close.",
  );
  const answer = await ask({ title: "Who is working?", body, action: "Continue" });
  if (!answer) return null;
  localStorage.setItem(AUTHOR_KEY, answer.name.trim());
  dispatchEvent(new Event("author"));
  return knownAuthor();
}

/** The token's name, or without one, asked for once in each browser. Null if the user declines. */
export async function author() {
  return knownAuthor() ?? askAuthor();
}

/** An import that was refused, with each bad row. */
export function showFaults({ message, faults = [] }) {
  const body = faults.length
    ? [
        h("p", "Correct these rows, and import it again."),
        h(
          "ul.faults",
          faults.map((fault) => h("li", fault)),
        ),
      ]
    : h("p", message);
  return ask({ title: "Nothing was imported", body, action: "Close", cancel: null });
}
