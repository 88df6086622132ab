// What a shelf should hold: setting its planogram, and saying that it was rearranged.

import { send } from "../api.js";
import { ask, author, showFaults, toast } from "../dialogs.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";
import { fileButton } from "../parts.js";
import { partsOf, reload } from "../route.js";

export function planogramMenu({ shelf, planogram }, shownFrame) {
  const path = ["shelves", partsOf(shelf)];

  /** Nothing is changed before the user has agreed, and given a name. */
  async function change(title, text, action, request) {
    menu.open = false;
    const name = await author();
    const answer = name && (await ask({ title, body: h("p", text), action, submit: () => request(name) }));
    if (answer) done(answer);
  }

  function done({ unmatched = [] }) {
    const lacking = unmatched.length
      ? ` The catalogue lacks ${counted(unmatched.length, "product")}: ${unmatched.slice(0, 5).join(", ")}.`
      : "";
    toast(`Saved. It applies from the next frame.${lacking}`, lacking ? "bad" : "good");
    reload();
  }

  async function importFile(file) {
    menu.open = false;
    const name = await author();
    if (name)
      await send("POST", [path, "planogram", "file", { file_name: file.name, author: name }], file).then(
        done,
        showFaults,
      );
  }

  const useFrame = () =>
    change(
      "Use this frame as the planogram?",
      "The shelf will be checked against what this frame shows.",
      "Use this frame",
      (name) => send("POST", [path, "planogram", "frame"], { author: name, frame_id: shownFrame().frame_id }),
    );
  const remove = () =>
    change("Remove the planogram?", "The shelf's own history will say what belongs where.", "Remove", (name) =>
      send("POST", [path, "planogram", "remove"], { author: name }),
    );
  const rearranged = () =>
    change(
      "Mark this shelf as rearranged?",
      "Its earlier labels, tracks and expectations stop applying.",
      "Mark as rearranged",
      () => send("POST", [path, "rearranged"]),
    );
  const item = (glyph, text, onclick) => h("button.button", { onclick }, icon(glyph), text);
  const menu = h(
    "details.menu",
    h("summary.button", icon("overview"), "Planogram"),
    h(
      ".card",
      h(
        "p.muted",
        planogram ? `${counted(planogram.positions, "position")}, set by ${planogram.author}` : "None is set.",
      ),
      item("camera", "Use this frame", useFrame),
      fileButton("Import JSON, CSV or XLSX", ".json,.csv,.xlsx", importFile),
      planogram && item("trash", "Remove it", remove),
      item("run", "Shelf was rearranged", rearranged),
    ),
  );
  return menu;
}
