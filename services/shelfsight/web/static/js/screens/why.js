// Why a facing has its name: what each stage added, and the examples that it is nearest to.

import { exampleUrl, framePath, get } from "../api.js";
import { learnNames, nameOf } from "../catalog.js";
import { fill, h } from "../dom.js";
import { percent, sentence } from "../format.js";
import { badge, card, cropPicture, iconButton, picture } from "../parts.js";
import { link, partsOf } from "../route.js";
import { can } from "../session.js";

const STAGES = {
  search: "likeness to pack shots and labelled crops",
  realgram: "what was labelled here lately",
  tracking: "earlier frames, labels and the ranker",
};

const total = (candidate, stages = Object.keys(STAGES)) => stages.reduce((sum, stage) => sum + candidate[stage], 0);
const signed = (part) => `${part < 0 ? "−" : "+"}${Math.abs(part).toFixed(3)}`;

export function whyThisName(frame, facing, shelf, close) {
  const nearest = h(".nearest", { "aria-busy": "true" });
  get(framePath(frame), "nearest", { box: facing.box.join(",") })
    .then(
      (answer) => fill(nearest, examples(learnNames(answer).nearest)),
      (error) => fill(nearest, h("p.muted", error.message)),
    )
    .finally(() => nearest.removeAttribute("aria-busy"));
  const standing = facing.labelled
    ? badge("Labelled", "good")
    : badge(`${percent(facing.confidence)} sure`, facing.product ? "accent" : "warn");
  return card(
    "Why this name",
    iconButton("close", "Back to the shelf", close),
    h(".subject", cropPicture(frame, facing.box), h("div", h("h2", nameOf(facing.product)), standing)),
    h("p.verdict", verdict(facing)),
    facing.candidates.length > 0 && [scores(facing.candidates), legend()],
    h("h3", "Nearest examples"),
    nearest,
    can("label") &&
      h(
        "a.button",
        { href: link("label", partsOf(frame.camera), frame.frame_id, { shelf, box: facing.box.join(",") }) },
        "Correct this name",
      ),
  );
}

function verdict({ product, candidates, labelled }) {
  if (labelled) return "This pack has a confirmed label, which outranks every score.";
  if (!candidates.length) return "There are no pack shots or labels to compare it with yet.";
  if (!product) return "No candidate stands out enough to be named.";
  const leader = (...stages) => candidates.reduce((a, b) => (total(b, stages) > total(a, stages) ? b : a)).product;
  if (leader("search") === product) return "Search put it first by looks alone.";
  const cause =
    leader("search", "realgram") === product ? "What was labelled here lately" : "Earlier frames of this pack";
  return `By looks alone it would be ${nameOf(leader("search"))}. ${cause} settled it.`;
}

function scores(candidates) {
  const row = (candidate) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        h("span.name", { title: nameOf(candidate.product) }, nameOf(candidate.product)),
        stack(candidate),
      ),
      h("td", candidate.search.toFixed(3)),
      [candidate.realgram, candidate.tracking].map((part) => h(part ? "td" : "td.muted", part ? signed(part) : "–")),
    );
  const head = h(
    "tr",
    h("th", "Candidate"),
    Object.keys(STAGES).map((stage) => h("th", sentence(stage))),
  );
  return h("table.scores", h("thead", head), h("tbody", candidates.map(row)));
}

/** A bar as long as the total. A stage that took something away shortens search's part. */
function stack(candidate) {
  const gains = ["realgram", "tracking"].map((stage) => [stage, Math.max(0, candidate[stage])]);
  const parts = [["search", Math.max(0, total(candidate) - gains[0][1] - gains[1][1])], ...gains];
  return h(
    "span.stack",
    parts.map(([stage, part]) => h(`span.${stage}-part`, { style: { width: `${part * 100}%` } })),
  );
}

function legend() {
  return h(
    "ul.legend",
    Object.entries(STAGES).map(([stage, text]) => h("li", h(`span.${stage}-part`), `${sentence(stage)}: ${text}`)),
  );
}

function examples(nearest) {
  const example = (one) => {
    const note = h("small", `${one.labelling ? "Label" : "Pack shot"} · ${one.score.toFixed(2)}`);
    return h("figure", picture(exampleUrl(one)), h("figcaption", h("span", nameOf(one.product)), note));
  };
  return nearest.length ? nearest.map(example) : h("p.muted", "None yet.");
}
