/**
 * The address is the page's only state: `#/view/id?q=search&other=setting`.
 * The addresses must agree with report/render/links.py. Both are tested against tests/js/cases.json.
 * @typedef {{view: string, id: string, query: string, settings: URLSearchParams}} Route
 */

/**
 * @param {string} fragment
 * @returns {Route}
 */
export function parseRoute(fragment) {
  const [, view = "", id = "", search = ""] = fragment.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)$/s) ?? [];
  const settings = new URLSearchParams(search);
  // Unlike decodeURIComponent, this does not throw on an address that was cut short.
  const decodedId = new URLSearchParams(`id=${id}`).get("id") ?? "";
  return { view, id: decodedId, query: settings.get("q") ?? "", settings };
}

export function currentRoute() {
  return parseRoute(location.hash);
}

/**
 * @param {string} path
 * @param {Record<string, string>} [settings] A setting with an empty value is left out.
 */
export function address(path, settings = {}) {
  const pairs = Object.entries(settings).filter(([, value]) => value);
  // Colons and at signs are safe in a fragment, and a search is easier to read with them.
  const search = pairs.map(
    ([name, value]) => `${name}=${encodeURIComponent(value).replace(/%3A|%40/g, decodeURIComponent)}`,
  );
  return `#/${path}${search.length ? "?" : ""}${search.join("&")}`;
}

/**
 * @param {string} view
 * @param {string} id
 * @param {Record<string, string>} [settings]
 */
export function itemAddress(view, id, settings) {
  return address(`${view}/${encodeURIComponent(id)}`, settings);
}

/**
 * @param {string} subjectId
 * @param {number} openedAt In whole seconds.
 */
export function incidentAddress(subjectId, openedAt, view = "incident") {
  return itemAddress(view, subjectId, { at: new Date(openedAt * 1000).toISOString().replace(".000", "") });
}

/**
 * Returns the current address with some settings changed.
 * @param {Record<string, string>} changes
 */
export function changedAddress(changes) {
  const { view, id, settings } = currentRoute();
  const changed = { ...Object.fromEntries(settings), ...changes };
  return id ? itemAddress(view, id, changed) : address(view, changed);
}

/**
 * @param {string} target
 * @param {{replace?: boolean}} [options]
 */
export function navigate(target, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"]({}, "", target);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
