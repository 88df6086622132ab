/** Calls `handle` with names such as "Enter", "r" and "Ctrl+Shift+z". It returns false to leave a key alone. */
export function onKeys(handle, signal) {
  const listener = (event) => {
    const { target, code } = event;
    // A Cyrillic or Greek keyboard has its keys where the Latin ones are.
    const key = /^Key/.test(code) && /^[^\0-~]$/.test(event.key) ? code.at(-1) : event.key;
    const pressesControl = target.closest("button, a, summary") && (key === "Enter" || key === " ");
    if (target.closest("input, select, textarea") || pressesControl || document.querySelector("dialog[open]")) return;
    // Shift is how some keyboards type a digit or a slash, so it counts only beside letters and named keys.
    const shifted = event.shiftKey && /^[a-z]/i.test(key);
    const name = key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key;
    const modifiers = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", shifted && "Shift"];
    if (handle([...modifiers, name].filter(Boolean).join("+"), event) !== false) event.preventDefault();
  };
  document.addEventListener("keydown", listener, { signal });
}
