// What each key does on the labelling screen.

import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { centre, moved, neighbour } from "../photo/boxes.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE_PX = 2;

const HELP = [
  ["Space", "Go to the next doubtful box"],
  ["F", "Show a code on every box. Type a code to go there."],
  ["Arrows", "Go to a neighbour. With Shift, add it to the selection."],
  ["R", "Select the whole run"],
  ["1 to 8", "Name the selection by picture"],
  ["/", "Search the catalogue, or add a product"],
  ["B", "Draw a box with the pointer"],
  ["D", "Copy the box to its right"],
  ["Alt + arrows", "Move the selection. With Shift, resize it."],
  ["Delete", "Delete the selection"],
  ["Ctrl + Z", "Undo. With Shift, redo."],
  ["+ − 0", "Zoom in, out, and to the whole photo"],
  ["Esc", "Hide the codes, or select nothing"],
  ["Enter", "Confirm the frame"],
];

export function showHelp() {
  const body = h(
    "dl.key-list",
    HELP.map(([keys, text]) => [h("dt", h("kbd", keys)), h("dd", text)]),
  );
  return ask({ title: "Keyboard", body, action: "Close", cancel: null });
}

export function commandsFor(sheet, board, { confirm, search }) {
  const { stage, hints } = board;
  const visited = new Set();

  function goTo(facing, kept = []) {
    if (!facing) return;
    sheet.select([...kept, facing]);
    stage.reveal(facing.box);
  }

  function nextDoubt() {
    const { doubts } = sheet;
    if (doubts.every((facing) => visited.has(facing.key))) visited.clear();
    const next = doubts.find((facing) => !visited.has(facing.key));
    visited.add(next?.key);
    goTo(next);
  }

  function escape() {
    if (hints.codes) hints.hide();
    else if (board.drawing) board.setDrawing(false);
    else sheet.select([]);
  }

  const zoom = (factor) => () => stage.zoomBy(factor, sheet.current && centre(sheet.current.box));
  const commands = {
    Space: nextDoubt,
    f: () => hints.show(sheet.facings),
    Run: () => sheet.selectRun(),
    Draw: () => board.setDrawing(!board.drawing),
    d: () => sheet.duplicate(),
    "/": search,
    "?": showHelp,
    "+": zoom(1.5),
    "=": zoom(1.5),
    "-": zoom(1 / 1.5),
    0: zoom(0),
    Delete: () => sheet.remove(),
    Backspace: () => sheet.remove(),
    "Ctrl+z": () => sheet.undo(),
    "Ctrl+Shift+z": () => sheet.redo(),
    "Ctrl+y": () => sheet.redo(),
    Escape: escape,
    Enter: confirm,
  };
  // Buttons use the long names, as letters spell codes while those are shown.
  Object.assign(commands, { r: commands.Run, b: commands.Draw });
  for (const [key, [dx, dy]] of Object.entries(DIRECTIONS)) {
    const next = () => (sheet.current ? neighbour(sheet.facings, sheet.current.box, [dx, dy]) : sheet.facings[0]);
    const step = () => [dx, dy].map((sign) => sign * Math.max(1, NUDGE_PX / stage.scale));
    commands[key] = () => goTo(next());
    commands[`Shift+${key}`] = () => goTo(next(), sheet.selection);
    commands[`Alt+${key}`] = () => sheet.reshape((box) => moved(box, ...step()));
    commands[`Alt+Shift+${key}`] = () =>
      sheet.reshape((box) => [box[0], box[1], box[2] + step()[0], box[3] + step()[1]]);
  }

  return (key) => {
    if (hints.codes && /^[a-z]$/.test(key)) {
      const found = hints.type(key);
      goTo(sheet.facings.find((facing) => facing.key === found));
    } else if (/^[1-8]$/.test(key)) {
      if (sheet.candidates[key - 1]) sheet.name(sheet.candidates[key - 1]);
    } else if (Object.hasOwn(commands, key)) commands[key]();
    else return false;
    stage.redraw();
    return true;
  };
}
