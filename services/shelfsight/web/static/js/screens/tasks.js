// What staff should fix, made for a phone in one hand.

import { get, keepFresh, photoUrl, send } from "../api.js";
import { ask, author, field, toast } from "../dialogs.js";
import { fill, h, svg } from "../dom.js";
import { ago, counted, duration } from "../format.js";
import { kindBadge, markOf } from "../kinds.js";
import { badge, empty, heading, select, tabs } from "../parts.js";
import { around, centre, height, width } from "../photo/boxes.js";
import { go, link, partsOf } from "../route.js";
import { can } from "../session.js";

const PHOTO_SHAPE = 16 / 10;
const SHORT_KINDS = ["out of stock", "low stock"];
const ENDINGS = {
  fixed: "Seen fixed",
  superseded: "Overtaken",
  "false alarm": "False alarm",
  "none in stock": "None in stock",
};

export async function tasks({ query }, signal) {
  const [store, closed] = [query.get("store") ?? "", query.has("closed")];
  const { time_zones: zones } = await get("shelves");
  const [summary, list] = [h("span"), h("div")];
  let shown;

  async function refresh() {
    const answer = await get("tasks", { store, closed });
    if (shown === (shown = JSON.stringify(answer))) return;
    const open = `${counted(answer.count, "task")}, most urgent first. Each closes when the camera sees the fix.`;
    fill(summary, closed ? "The latest that were closed." : open);
    const none = closed
      ? empty("tasks", "Nothing closed yet", "Closed tasks appear here.")
      : empty("check", "All done", "No shelf needs anything just now.");
    fill(
      list,
      answer.tasks.length
        ? h(
            ".cards.tasks",
            answer.tasks.map((task) => taskCard(task, zones, refresh)),
          )
        : none,
    );
  }

  await refresh();
  keepFresh(refresh, signal);
  const stores = [["", "All stores"], ...Object.keys(zones).map((name) => [name, name])];
  const views = [
    ["Open", link("tasks", { store })],
    ["Closed", link("tasks", { store, closed: 1 })],
  ];
  return [
    heading(
      "Tasks",
      summary,
      select("Store", stores, store, (name) => go("tasks", { store: name, closed })),
      tabs(views, Number(closed)),
    ),
    list,
  ];
}

function taskCard(task, zones, refresh) {
  const [store, shelf] = partsOf(task.shelf);
  const reasons = SHORT_KINDS.includes(task.kind) ? ["none in stock", "false alarm"] : ["false alarm"];
  const closeButton = (reason) =>
    h("button.button", { onclick: () => close(task, reason).finally(refresh) }, ENDINGS[reason]);
  const frameLink = link("label", partsOf(task.camera), task.frame_id, { box: task.boxes[0]?.join(",") });
  const actions = [
    task.kind === "unknown product" && h("a.button.primary", { href: frameLink }, "Name it"),
    reasons.map(closeButton),
  ];
  return h(
    "article.card.task",
    h(
      "a.photo",
      { href: link("shelf", store, shelf, { frame: task.frame_id }), "aria-label": "Show the shelf" },
      taskPhoto(task),
    ),
    h(
      ".words",
      h(".meta", kindBadge(task.kind), h("small", ago(task.opened_ms, zones[store]))),
      h("h3", task.title),
      h("p.place", `${store} / ${shelf}`),
      h("p.detail", task.detail),
    ),
    task.resolution ? h("footer", ending(task)) : can("label") && h("footer", actions),
  );
}

function ending({ resolution, closed_by, note, opened_ms, closed_ms }) {
  const who = closed_by ? `by ${closed_by}` : `after ${duration(closed_ms - opened_ms)}`;
  return [
    badge(ENDINGS[resolution], resolution === "fixed" ? "good" : "plain"),
    h("small", note ? `${who}: ${note}` : who),
  ];
}

async function close(task, reason) {
  if (!(await author())) return;
  const submit = async ({ note }) =>
    send("POST", ["tasks", partsOf(task.id), "close"], { reason, note, author: await author() });
  const body = [h("p", task.title), field("Note (optional)", { name: "note", maxlength: 200 })];
  if (await ask({ title: `Close as “${reason}”?`, body, action: "Close task", submit })) toast("Task closed.");
}

/** The places that the task is about, marked, with enough of the shelf around them to find them by. */
function taskPhoto(task) {
  if (!task.frame_id) return null;
  const onerror = ({ target }) => task.resolution && fill(target.parentNode, h("small", "The photo is no longer kept"));
  const photo = (box) => h("img", { src: photoUrl(task, 640, box), alt: "", loading: "lazy", onerror });
  if (!task.boxes.length) return photo();
  const marked = around(task.boxes);
  const wanted = Math.max(1.3 * width(marked), 2 * PHOTO_SHAPE * height(marked), task.width / 2.5);
  const size = [Math.min(task.width, wanted), Math.min(task.height, wanted / PHOTO_SHAPE)];
  const limits = [task.width, task.height];
  const [left, top] = centre(marked).map((at, axis) =>
    Math.max(0, Math.min(limits[axis] - size[axis], at - size[axis] / 2)),
  );
  const view = [left, top, left + size[0], top + size[1]];
  const shade = svg("path", { d: [view, ...task.boxes].map(([l, t, r, b]) => `M${l},${t}H${r}V${b}H${l}z`).join("") });
  const mark = (box) =>
    svg("rect", { x: box[0], y: box[1], width: width(box), height: height(box), color: markOf(task.kind) });
  return [photo(view), svg("svg", { viewBox: [left, top, ...size].join(" ") }, shade, task.boxes.map(mark))];
}
