// A tree for mouse and keyboard, which draws a node's children when it is first opened.
import { h, number } from "./elements.mjs";

/** @typedef {object} Branch
 * @property {string} tone
 * @property {() => Node[]} draw
 * @property {(() => Branch[]) | null} children
 * @property {boolean} open Whether it starts open.
 * @property {boolean} [wanted] Whether it starts selected.
 * @property {boolean} [leads] Whether it is, or holds, the wanted one.
 * @property {(how: "start" | "click" | "key") => void} [select]
 * @property {(isOpen: boolean) => void} [toggle] Called when the user opens or closes it. */

const SIBLINGS_AT_ONCE = 300;
/** Rows that are drawn unasked. */
const ROWS_AT_FIRST = 600;

/** @param {Branch[]} roots @param {string} label */
export function tree(roots, label) {
  const root = h("ul", { role: "tree", "aria-label": label, keydown, click });
  const branches = new WeakMap();
  let rows = 0;
  let wanted = null;

  function fill(list, all) {
    const length = Math.max(SIBLINGS_AT_ONCE, all.findIndex((branch) => branch.leads) + 1);
    const [now, later] = [all.slice(0, length), all.slice(length)];
    const draw = () => [h("span.value", {}, `… ${number(later.length)} more`)];
    if (later.length) now.push({ tone: "", draw, children: () => later });
    rows += now.length;
    for (const branch of now) {
      const row = h("div.row", { "data-tone": branch.tone }, h("span.twist"), branch.draw());
      const expanded = branch.children ? "false" : null;
      const item = h("li", { role: "treeitem", tabindex: -1, "aria-description": branch.tone, "aria-expanded": expanded }, row);
      branches.set(item, branch);
      list.append(item);
      if (branch.wanted) wanted ??= item;
      if ((branch.open && rows < ROWS_AT_FIRST) || (branch.leads && !wanted)) expand(item, true);
    }
  }

  function expand(item, open) {
    if (!item.hasAttribute("aria-expanded")) return;
    if (item.children.length === 1) fill(item.appendChild(h("ul", { role: "group" })), branches.get(item).children());
    item.lastChild.hidden = !open;
    item.ariaExpanded = open;
  }

  function toggle(item, open) {
    expand(item, open);
    branches.get(item).toggle?.(open);
  }

  function select(item, how) {
    for (const old of root.querySelectorAll("[aria-selected]")) Object.assign(old, { ariaSelected: null, tabIndex: -1 });
    Object.assign(item, { ariaSelected: true, tabIndex: 0 });
    branches.get(item).select?.(how);
  }

  function move(item, how = "key") {
    if (!item) return;
    item.focus({ preventScroll: true });
    item.firstChild.scrollIntoView({ block: "nearest" });
    select(item, how);
  }

  function click({ target }) {
    const item = target.closest(".row")?.parentElement;
    if (!item) return;
    const open = item.ariaExpanded === "true";
    toggle(item, !open || !(item.ariaSelected || target.matches(".twist")));
    move(item, "click");
  }

  function keydown(event) {
    const item = event.target;
    if (!branches.has(item) || event.altKey || event.metaKey) return;
    const shown = [...root.querySelectorAll("li")].filter((it) => it.offsetParent);
    const [at, open] = [shown.indexOf(item), item.ariaExpanded === "true"];
    const action = {
      ArrowDown: () => move(shown[at + 1]),
      ArrowUp: () => move(shown[at - 1]),
      ArrowRight: () => (open ? move(shown[at + 1]) : toggle(item, true)),
      ArrowLeft: () => (open ? toggle(item, false) : move(item.parentElement.closest("li"))),
      Enter: () => toggle(item, !open),
      Home: () => move(shown[0]),
      End: () => move(shown.at(-1)),
    }[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  fill(root, roots);
  if (root.firstChild) select(wanted ?? root.firstChild, "start");
  return root;
}
