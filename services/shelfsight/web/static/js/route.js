// The address bar: #/<company>/<screen>/<parts...>?<query>

let pinned;

export function route() {
  const [path, query] = location.hash.slice(2).split("?");
  const [company, screen, ...parts] = path.split("/").map(decodeURIComponent);
  return { company: company || "default", screen: screen || "overview", parts, query: new URLSearchParams(query) };
}

/** The same until the page is loaded again, so that work under way cannot stray into another company. */
export function company() {
  return (pinned ??= route().company);
}

/** Parts may be lists. An object at the end becomes the query, without its empty values. */
export function pathOf(parts) {
  const query = parts.at(-1)?.constructor === Object ? parts.at(-1) : null;
  const path = (query ? parts.slice(0, -1) : parts).flat(Infinity).map(encodeURIComponent).join("/");
  const search = String(new URLSearchParams(Object.entries(query ?? {}).filter(([, value]) => value)));
  return search ? `${path}?${search}` : path;
}

export function link(...parts) {
  return `#/${pathOf([company(), ...parts])}`;
}

export function go(...parts) {
  location.hash = link(...parts);
}

/** Shows the present screen again, with fresh data. */
export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The store and name of a camera or shelf that is spelled company/store/name. */
export function partsOf(address) {
  return address.split("/").slice(1);
}
