// Takes photos by drag and drop or from the file chooser. A bad one is named, and the rest go on.

import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { icon } from "../icons.js";

const SYSTEM_FILE = /^\.|^(thumbs\.db|desktop\.ini|readme.*)$/i;

/** `before` is awaited ahead of each batch, and `after` gets what `upload` gave for the files that went in. */
export function dropZone({ label, hint, noun, upload, ready = () => true, before, after }) {
  const [progress, faults] = [h("p.progress", { role: "status" }), h("ul.faults")];
  let batches = Promise.resolve();
  let count = 0;
  const warn = (event) => event.preventDefault();

  async function uploadAll(files) {
    const answers = [];
    fill(faults);
    fill(progress, h("span.spinner"), "Preparing…");
    await before?.();
    for (const [position, file] of files.entries()) {
      fill(progress, h("span.spinner"), `Sending ${position + 1} of ${files.length}…`);
      const report = ({ message }) =>
        faults.append(h("li", message.startsWith(file.name) ? message : `${file.name}: ${message}`));
      await upload(file).then((answer) => answers.push(answer), report);
    }
    count += answers.length;
    fill(progress, count > 0 && [icon("check"), `${counted(count, noun)} added`]);
    if (answers.length) after?.(answers);
  }

  function take(list) {
    const files = [...list].filter((file) => !SYSTEM_FILE.test(file.name)).sort((a, b) => a.name.localeCompare(b.name));
    const next = () => {
      addEventListener("beforeunload", warn);
      return uploadAll(files).finally(() => removeEventListener("beforeunload", warn));
    };
    if (files.length && ready()) batches = batches.then(next, next);
  }

  function onchange({ target }) {
    take(target.files);
    target.value = "";
  }

  function ondrag(event) {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  }

  const zone = h(
    "label.drop-zone",
    { ondragover: ondrag, ondragleave: ondrag, ondrop: ondrag },
    icon("upload"),
    h("span", h("strong", `Choose ${noun}s`), " or drop them here"),
    h("small", hint),
    h("input.unseen", { type: "file", accept: "image/*", multiple: true, "aria-label": label, onchange }),
  );
  return { element: h("div", zone, progress, faults), finished: () => batches, count: () => count };
}
