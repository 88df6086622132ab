// Review, one item at a time: facings that the system is unsure of, and labels that look wrong.

import { get } from "../api.js";
import { learnNames } from "../catalog.js";
import { author, toast } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { counted, percent } from "../format.js";
import { onKeys } from "../keys.js";
import { empty, heading, iconButton, tabs } from "../parts.js";
import { candidateGrid, productSearch } from "../picker.js";
import { link, reload } from "../route.js";
import { canEverywhere } from "../session.js";
import { questionItem, suspectItem } from "./review-items.js";

const LISTS = [
  {
    name: "questions",
    tab: "Unsure facings",
    itemOf: questionItem,
    subtitle: "One answer names a whole group. The most instructive come first.",
  },
  {
    name: "suspects",
    tab: "Doubtful labels",
    itemOf: suspectItem,
    subtitle: "Labels that look more like another product, worst first.",
  },
];

export async function review({ parts }, signal) {
  const list = LISTS.find(({ name }) => name === parts[0]) ?? LISTS[0];
  const items = learnNames(await get("review", list.name)).items.map(list.itemOf);
  const [subject, choices, actions, counter] = [h(".review-subject"), h("div"), h(".actions"), h("span.aside")];
  let position = 0;
  let busy = false;

  async function decide(act) {
    const item = items[position];
    if (busy || !item || !(await author())) return;
    busy = true;
    try {
      const { message, rest } = await act(item, await author());
      toast(message);
      items.splice(items.indexOf(item), 1, ...(rest ? [rest] : []));
      step(0);
    } finally {
      busy = false;
    }
  }

  const choose = (product) => decide((item, name) => item.choose(product, name));
  const discard = () => decide((item, name) => item.discard(name));
  const search = productSearch(choose, () => document.activeElement.blur());

  function step(by) {
    if (!items.length)
      return fill(
        body,
        empty(
          "check",
          "Nothing to review",
          "New doubts appear as frames arrive.",
          h("button.button", { onclick: reload }, "Look again"),
        ),
      );
    position = (position + by + items.length) % items.length;
    const item = items[position];
    fill(counter, `${position + 1} of ${items.length}`);
    fill(subject, item.element);
    fill(choices, candidateGrid(item.candidates, item.current, choose));
    fill(
      actions,
      h("button.button", { onclick: discard }, item.discarding, h("kbd", "X")),
      h("button.button", { onclick: () => step(1) }, "Skip", h("kbd", "→")),
    );
  }

  const pager = h(
    ".actions",
    counter,
    iconButton("left", "Previous", () => step(-1)),
    iconButton("right", "Next", () => step(1)),
  );
  const body = h(
    ".review",
    h("section.card", pager, subject),
    h("section.card", h("h2", "Which product is it?"), search.element, choices, actions),
  );
  const commands = new Map(
    Object.entries({ ArrowLeft: () => step(-1), ArrowRight: () => step(1), "/": search.focus, x: discard }),
  );
  onKeys((key, event) => {
    const candidate = /^[1-9]$/.test(key) && items[position]?.candidates[key - 1];
    // A key that is held down would answer items that nobody has seen.
    if (event.repeat && !key.startsWith("Arrow")) return false;
    return candidate ? choose(candidate) : commands.has(key) && commands.get(key)();
  }, signal);
  step(0);
  const views = LISTS.map(({ name, tab }) => [tab, link("review", name)]);
  const top = heading("Review", list.subtitle, tabs(views, LISTS.indexOf(list)));
  return [top, body, canEverywhere("label") && agreement()];
}

function agreement() {
  const note = h("p.card.agreement", { hidden: true });
  get("review", "agreement").then(({ unchanged, labels, caveat }) => {
    const text = `of ${counted(labels, "label")} were pre-labels that the labeller left unchanged. ${caveat}`;
    if (labels) fill(note, h("strong", percent(unchanged / labels, 1)), h("span.muted", text)).hidden = false;
  });
  return note;
}
