// One frame's labels while they are worked on. Every change can be undone, and is kept in the browser until saved.

import { framePath } from "../api.js";
import { moved, runsOf } from "../photo/boxes.js";
import { company } from "../route.js";
import { editsOf, withEdits } from "./edits.js";

const SURE_CONFIDENCE = 0.8;
const MOST_CANDIDATES = 8;
const LEAST_SIDE_PX = 4;

export const isDoubtful = (facing) =>
  Boolean(facing.clash) || !facing.product || (!facing.label && !facing.chosen && facing.confidence < SURE_CONFIDENCE);

const draftPrefix = () => `shelfsight.draft.${company()}/`;

export const draftKey = (frame) => draftPrefix() + framePath(frame).join("/");

export function drafts() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(draftPrefix()));
  return keys.sort().map((key) => JSON.parse(localStorage.getItem(key)));
}

/** Facings are never changed in place, so a step of history costs only a list. */
export class Sheet extends EventTarget {
  selected = [];
  #recent = [];
  #nextKey = 0;

  /** Lays the draft, if there is one, over what the server has. */
  load(frame) {
    this.frame = frame;
    this.loaded = this.facings = frame.facings.map((facing) => ({ ...facing, key: this.#nextKey++ }));
    [this.past, this.future, this.selected] = [[], [], []];
    const draft = JSON.parse(localStorage.getItem(draftKey(frame)));
    if (draft) this.change(withEdits(this.loaded, draft.edits, (box) => this.#newFacing(box)));
    else this.dispatchEvent(new Event("change"));
  }

  get selection() {
    const byKey = new Map(this.facings.map((facing) => [facing.key, facing]));
    return this.selected.map((key) => byKey.get(key)).filter(Boolean);
  }

  /** The facing that was selected last. */
  get current() {
    return this.selection.at(-1);
  }

  /** Worst first. */
  get doubts() {
    const trust = (facing) => (facing.clash ? -2 : facing.product ? facing.confidence : -1);
    return this.facings.filter(isDoubtful).sort((a, b) => trust(a) - trust(b));
  }

  /** The system's guesses keep their numbers whatever is picked. Names that were used lately follow them. */
  get candidates() {
    const { clash, product, candidates = [] } = this.current ?? {};
    const ids = [clash?.product, ...candidates, product, ...this.#recent].filter(Boolean);
    return this.current ? [...new Set(ids)].slice(0, MOST_CANDIDATES) : [];
  }

  select(facings) {
    this.selected = [...new Set(facings.toReversed().map((facing) => facing.key))].reverse();
    this.dispatchEvent(new Event("select"));
  }

  selectRun() {
    const { current } = this;
    const runs = runsOf(this.facings, (facing) => facing.product ?? facing.candidates[0]);
    if (current) this.select([...runs.find((run) => run.includes(current)), current]);
  }

  name(product) {
    this.#recent = [...new Set([product, ...this.#recent])].slice(0, MOST_CANDIDATES);
    this.#changeSelection(() => ({ product, chosen: true, clash: undefined }));
  }

  reshape(boxOf) {
    this.#changeSelection((facing) => ({ box: this.#inside(boxOf(facing.box)) }));
  }

  add(box, product = null) {
    const facing = { ...this.#newFacing(this.#inside(box)), product };
    this.selected = [facing.key];
    this.change([...this.facings, facing]);
  }

  /** Draws the next facing of a run. */
  duplicate() {
    const { box, product } = this.current ?? {};
    if (box) this.add(moved(box, box[2] - box[0], 0), product);
  }

  remove() {
    const gone = new Set(this.selected);
    if (this.current) this.change(this.facings.filter((facing) => !gone.has(facing.key)));
  }

  change(facings) {
    this.past.push(this.facings);
    this.future = [];
    this.#become(facings);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.facings);
    this.#become(from.pop());
  }

  #become(facings) {
    this.facings = facings;
    const edits = editsOf(this.loaded, facings);
    this.dispatchEvent(new Event("change"));
    const { camera, frame_id, captured_ms } = this.frame;
    if (!edits.length) localStorage.removeItem(draftKey(this.frame));
    else localStorage.setItem(draftKey(this.frame), JSON.stringify({ camera, frame_id, captured_ms, edits }));
  }

  #changeSelection(changesTo) {
    const keys = new Set(this.selected);
    if (this.current) this.change(this.facings.map((one) => (keys.has(one.key) ? { ...one, ...changesTo(one) } : one)));
  }

  #newFacing(box) {
    return { key: this.#nextKey++, box, product: null, suggested: null, candidates: [], chosen: true };
  }

  #inside(box) {
    const within = (value, low, high) => Math.round(Math.min(high, Math.max(low, value)));
    const { width, height } = this.frame;
    const [left, top] = [within(box[0], 0, width - LEAST_SIDE_PX), within(box[1], 0, height - LEAST_SIDE_PX)];
    return [left, top, within(box[2], left + LEAST_SIDE_PX, width), within(box[3], top + LEAST_SIDE_PX, height)];
  }
}
