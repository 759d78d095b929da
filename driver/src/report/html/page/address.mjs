// The page's address, such as `#findings?finding=3&q=user`. It has the section, what is shown in it, the
// search (`q`) and the filters (`kinds` and `classes`).
import { h } from "./elements.mjs";

/** @typedef {{section: string} & Record<string, any>} Address */

/** @returns {Address} */
export function currentAddress() {
  const [section, query = ""] = location.hash.slice(1).split(/\?(.*)/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), section };
}

/** @param {Address} address */
export function hashOf({ section, ...parameters }) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && String(value) !== "");
  return `#${section}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

/** `address` with the search and the filters as they are now. @param {Address} address */
export function withSearch(address) {
  const { q, kinds, classes } = currentAddress();
  return { ...address, q, kinds, classes };
}

/** Makes the address name what the user has opened, so that Back and a reload return to it. @param {Address} address */
export function remember(address) {
  history.replaceState(null, "", hashOf(withSearch(address)));
}

/** Gives a row its address, which is remembered when the user opens it or follows a link in it.
 * @template {HTMLElement} Row @param {Row} row @param {Address} address @returns {Row} */
export function addressed(row, address) {
  row.addEventListener("click", ({ target }) => {
    if (target.closest("details") === row && target.closest("a, summary")) remember(address);
  });
  return row;
}

/** A link drops the search and the filters, which could hide what it leads to. @param {Address} address */
export const link = (address, ...children) => h("a", { href: hashOf(address) }, ...children);

/** @param {string} name */
export const testLink = (name) => link({ section: "tests", q: name }, h("code", {}, name));

/** @param {{endpoint: number, response?: number, field?: number, indices?: number[], mutant?: string}} location */
export const responseLink = (location, ...children) => link({ section: "endpoints", ...location }, ...children);
