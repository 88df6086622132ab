// The labelling screen.

import { framePath, get, send } from "../api.js";
import { learnNames } from "../catalog.js";
import { ask, author, toast } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { counted, when } from "../format.js";
import { icon } from "../icons.js";
import { onKeys } from "../keys.js";
import { badge, heading, iconButton } from "../parts.js";
import { centre, itemAt } from "../photo/boxes.js";
import { productSearch } from "../picker.js";
import { go } from "../route.js";
import { Board } from "./board.js";
import { commandsFor } from "./commands.js";
import { framePanel, selectionPanel } from "./panel.js";
import { Sheet, draftKey } from "./sheet.js";

const KEY_STRIP = [
  ["Space", "next doubt"],
  ["F", "jump"],
  ["R", "run"],
  ["1–8", "pick"],
  ["/", "search"],
  ["Enter", "confirm"],
];

export async function editor({ company, parts: [store, name, frame_id], query }, signal) {
  const path = [framePath({ camera: `${company}/${store}/${name}`, frame_id }), "labels"];
  const fetchFrame = async () => learnNames(await get(...path));
  const frame = await fetchFrame();
  const sheet = new Sheet();
  const board = new Board(sheet, signal);
  const focusPhoto = () => board.stage.element.focus({ preventScroll: true });
  const search = productSearch(
    (id) => (sheet.current ? sheet.name(id) : toast("Select a box to name first.", "bad")),
    focusPhoto,
  );
  const press = commandsFor(sheet, board, { confirm, search: search.focus });
  let saving = false;

  async function confirm() {
    const clash = sheet.facings.find((facing) => facing.clash);
    if (clash) {
      sheet.select([clash]);
      return toast("First settle the boxes in red, where someone else decided otherwise.", "bad");
    }
    if (saving || !(await author())) return;
    saving = true;
    try {
      const count = await save(sheet, path);
      toast(`Confirmed ${counted(count, "label")}.`);
      if (query.has("shelf")) go("shelf", store, query.get("shelf"));
      else go("label");
    } catch (error) {
      if (error.status !== 409) throw error;
      sheet.load(await fetchFrame());
      await explainMerge(sheet);
    } finally {
      saving = false;
    }
  }

  const [side, status] = [h(".side-body"), h(".status")];
  const tool = (glyph, label, key) => iconButton(glyph, label, () => press(key));
  const [undo, redo, draw] = [
    tool("undo", "Undo", "Ctrl+z"),
    tool("redo", "Redo", "Ctrl+y"),
    tool("draw", "Draw a box", "Draw"),
  ];

  function render() {
    const { doubts, facings } = sheet;
    const unnamed = facings.filter((facing) => !facing.product).length;
    fill(side, sheet.current ? selectionPanel(sheet, board.stage.image, press) : framePanel(sheet));
    fill(
      status,
      badge(counted(facings.length, "box", "boxes")),
      unnamed > 0 && badge(`${unnamed} unnamed`, "warn"),
      doubts.length > unnamed && badge(`${doubts.length - unnamed} to check`, "warn"),
      sheet.past.length > 0 && badge("Draft kept", "accent"),
    );
    [undo.disabled, redo.disabled] = [!sheet.past.length, !sheet.future.length];
    draw.setAttribute("aria-pressed", board.drawing);
  }

  for (const event of ["change", "select"]) sheet.addEventListener(event, render);
  (await board.stage.show(frame, 4096))();
  sheet.load(frame);
  const pointedAt = query.has("box") && itemAt(sheet.facings, centre(query.get("box").split(",").map(Number)));
  if (pointedAt) sheet.select([pointedAt]);
  // An Enter that is held down in the search would go on to confirm the frame.
  onKeys((key, event) => (key === "Enter" && event.repeat ? false : press(key)), signal);
  const next = h("button.button", { onclick: () => press("Space") }, "Next doubt");
  const done = h("button.button.primary", { onclick: confirm }, icon("check"), "Confirm");
  const keys = h(
    ".key-strip",
    KEY_STRIP.map(([key, text]) => h("span", h("kbd", key), text)),
  );
  return h(
    ".editor",
    // A button that kept the focus after a click would take Space and Enter for itself.
    { onclick: (event) => event.detail && event.target.closest("button") && focusPhoto() },
    heading(
      `Label ${name}`,
      `${store} · ${when(frame.captured_ms, frame.time_zone)}`,
      undo,
      redo,
      draw,
      tool("keys", "Keyboard help", "?"),
      next,
      done,
    ),
    h(".board", board.stage.element, h("footer", status, keys, board.stage.controls)),
    h("aside.card.side", search.element, side),
  );
}

/** Boxes with no name are left out, and the frame then counts as partly labelled. */
async function save(sheet, path) {
  const { facings, frame } = sheet;
  const labels = facings
    .filter((facing) => facing.product)
    .map(({ box, product, suggested }) => ({ box, product, accepted: product === suggested }));
  if (!labels.length && !frame.revision) throw new Error("Name at least one box first.");
  const complete = labels.length === facings.length;
  await send("PUT", path, { labels, complete, author: await author(), revision: frame.revision });
  if (sheet.facings === facings) localStorage.removeItem(draftKey(frame));
  return labels.length;
}

function explainMerge(sheet) {
  const clashes = sheet.facings.filter((facing) => facing.clash).length;
  const next = clashes
    ? `You differ on ${counted(clashes, "box", "boxes")}, shown in red. Settle that`
    : "Look it over";
  const body = h(
    "p",
    `Nothing was overwritten. Their labels are now shown, with your changes on top. ${next}, and confirm again.`,
  );
  return ask({ title: "Someone else saved this frame first", body, cancel: null });
}
