// The state of a page lives after the # of its address, so it survives a reload under any path prefix.

export function currentAddress() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(query)) };
}

/** A path with those of the parameters that have a value. */
export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export function go(path, query) {
  location.hash = withQuery(path, query);
}

/** Write changes into the address without leaving the page. */
export function remember(changes) {
  const { path, query } = currentAddress();
  history.replaceState(null, "", `#${withQuery(path, { ...query, ...changes })}`);
}

/** Build the present page again. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}
