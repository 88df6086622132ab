// The server's JSON API, for the company in the address bar.

import { company, partsOf, pathOf } from "./route.js";

export class ApiError extends Error {
  constructor(status, { error, faults = [] }) {
    super(error);
    Object.assign(this, { status, faults });
  }
}

export function url(...parts) {
  return `api/${pathOf([company(), ...parts])}`;
}

export const get = (...parts) => request(url(...parts));

/** `body` is a file, or anything that JSON can hold. */
export function send(method, parts, body = {}) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  return request(url(...parts), { method, headers, body: isFile ? body : JSON.stringify(body) });
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new ApiError(0, { error: "The server cannot be reached. Check the connection, and try again." });
  });
  if (response.ok) return response.json();
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  const fallback =
    response.status === 413 ? "larger than the limit of 64 MiB" : `The server failed (${response.status}).`;
  throw new ApiError(response.status, { error: fallback, ...(await response.json().catch(() => null)) });
}

/** `frame` has a `camera` and a `frame_id`. */
export function framePath(frame) {
  return ["frames", ...partsOf(frame.camera), frame.frame_id];
}

export function photoUrl(frame, size, box) {
  return url(framePath(frame), "photo", { size, box: box?.map(Math.round).join(",") });
}

/** Of a labelled crop if there is a `labelling` and a `box`, else of a product or one `shot` of it. */
export function exampleUrl({ labelling, box, product, shot }) {
  return labelling
    ? url("labellings", labelling, "photo", { box: box.join(",") })
    : url("products", "photo", { product, shot });
}

/** Asks until `ready` gives something, or `signal` is aborted. */
export async function poll(ready, signal) {
  for (;;) {
    signal.throwIfAborted();
    const answer = await ready();
    if (answer) return answer;
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
}

/** Runs `refresh` now and then while the page is in view. A failure leaves what is shown, until the next turn. */
export function keepFresh(refresh, signal, seconds = 5) {
  const turn = async () => {
    if (signal.aborted) return;
    if (!document.hidden && !document.querySelector("dialog[open]")) await refresh().catch(console.warn);
    setTimeout(turn, seconds * 1000);
  };
  setTimeout(turn, seconds * 1000);
}
