// A short code on every box, so that any of them is two keys away.

const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

/** No code begins another. Past 676 some need a third letter, and those go to the last of the items. */
export function codesFor(items) {
  const codes = LETTERS.flatMap((first) => LETTERS.map((second) => first + second));
  const longer = [];
  while (codes.length + longer.length < items.length) {
    const stem = codes.pop();
    longer.push(...LETTERS.map((letter) => stem + letter));
  }
  const all = [...codes, ...longer];
  return new Map(items.map((item, position) => [item, all[position]]));
}

export class Hints {
  codes = null;
  typed = "";

  /** The least sure facings get the shortest codes. */
  show(facings) {
    const doubtfulFirst = facings.toSorted((a, b) => (a.confidence ?? 1) - (b.confidence ?? 1));
    this.codes = codesFor(doubtfulFirst.map((facing) => facing.key));
    this.typed = "";
  }

  hide() {
    this.codes = null;
  }

  /** Returns the key of the facing whose code this letter completes. */
  type(letter) {
    this.typed += letter;
    const left = [...this.codes].filter(([, code]) => code.startsWith(this.typed));
    const found = left.find(([, code]) => code === this.typed);
    if (found || !left.length) this.typed = "";
    return found?.[0];
  }

  codeOf(facing) {
    const code = this.codes?.get(facing.key);
    return code?.startsWith(this.typed) ? code.toUpperCase() : null;
  }
}
