// The keys that work all over the page, and the switch of the theme.
import { find } from "./elements.mjs";

export function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** @param {1 | -1} step */
function focusRow(step) {
  const rows = [...document.querySelectorAll("section:not([hidden]) .list > :is(details, button)")];
  const next = rows[Math.max(0, rows.indexOf(document.activeElement.closest(".list > *")) + step)];
  (next?.querySelector("summary") ?? next)?.focus();
}

/** @param {KeyboardEvent} event @param {() => void} clearSearch */
export function press(event, clearSearch) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const typing = { Escape: clearSearch, Enter: () => focusRow(1), ArrowDown: () => focusRow(1) };
  const browsing = { Escape: clearSearch, "/": () => find("#search").focus(), j: () => focusRow(1), k: () => focusRow(-1), t: switchTheme };
  const action = (event.target.matches("#search") ? typing : browsing)[event.key];
  if (action) event.preventDefault();
  action?.();
}
