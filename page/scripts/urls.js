// Addresses of the API and of the page's own screens.

/** The service that served this page, which may be under a path prefix. */
export const ROOT = location.origin + location.pathname.replace(/\/*$/, "/");

/** @typedef {Record<string, string | number | false | null | undefined>} Query */

/**
 * A template tag for paths, which keeps each name to one segment.
 * @param {TemplateStringsArray} literals
 * @param {(string | number)[]} names
 */
export function path(literals, ...names) {
  return String.raw(literals, ...names.map(encodeURIComponent));
}

/**
 * A query string with its "?". Empty values are left out.
 * @param {Query} fields
 */
export function queryOf(fields) {
  const pairs = [];
  for (const [name, value] of Object.entries(fields)) {
    if (value) pairs.push(path`${name}=${value}`);
  }
  return pairs.length ? `?${pairs.join("&")}` : "";
}
