// The view lives in the URL's query, so that any view can be linked.

const listeners = [];

export function read(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** The query with these changes. An empty value removes its parameter. */
export function queryWith(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  const text = query.toString().replaceAll("%2F", "/").replaceAll("%3A", ":");
  return text && `?${text}`;
}

/** With `step`, the Back button undoes the change. */
export function write(changes, { step = false, hash = "" } = {}) {
  history[step ? "pushState" : "replaceState"](null, "", location.pathname + queryWith(changes) + hash);
  announce();
}

/** Calls the listener now, and whenever the view changes. */
export function follow(listener) {
  listeners.push(listener);
  listener();
}

function announce() {
  for (const listener of listeners) listener();
}

addEventListener("popstate", announce);
