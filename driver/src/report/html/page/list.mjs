// A section's list of rows. A row is drawn once and kept, so that it stays open, and keeps the focus,
// when the search or a filter changes.
import { button, find, h, number } from "./elements.mjs";

const ROWS_FOR_MORE = 100;

/** @template T @param {string} id The section's. @param {number} step How many rows are shown at first.
 * @param {(item: T) => HTMLDetailsElement} draw */
export function sectionList(id, step, draw) {
  const [section, list, rows] = [find(`#${id}`), find(`#${id} .list`), new Map()];
  const rowOf = (item) => rows.get(item) ?? rows.set(item, draw(item)).get(item);
  let [items, limit, ifEmpty] = [[], step, ""];

  function arrange() {
    const shown = items.filter((item, position) => position < limit || rows.get(item)?.open).map(rowOf);
    const more = () => {
      const first = items[limit];
      limit += ROWS_FOR_MORE;
      arrange();
      rowOf(first).firstChild.focus();
    };
    if (shown.length < items.length) shown.push(button(more, `Show more (${number(items.length - shown.length)} left)`));
    if (!shown.length) shown.push(h("p.faint", {}, ifEmpty));
    // The rows that stay are not moved, since that would take the focus from them.
    const kept = new Set(shown);
    for (const old of [...list.children]) if (!kept.has(old)) old.remove();
    shown.forEach((row, position) => list.children[position] === row || list.insertBefore(row, list.children[position] ?? null));
  }

  return {
    section,
    rows,
    rowOf,
    /** @param {T[]} matching @param {number} total @param {string} none What to say if there is no item at all. */
    update(matching, total = matching.length, none = "None.") {
      [items, ifEmpty] = [matching, total ? "Nothing matches." : none];
      arrange();
      section.querySelector("h2 small").textContent = number(items.length) + (items.length === total ? "" : ` of ${number(total)}`);
    },
    goToHeading() {
      section.querySelector("h2").focus({ preventScroll: true });
      section.scrollIntoView();
    },
    /** Opens the row of `item`, if the list has it. @param {T} item */
    async open(item) {
      if (!items.includes(item)) return null;
      const showing = rowOf(item).show();
      arrange();
      await showing;
      return rowOf(item);
    },
  };
}

/** @param {HTMLDetailsElement} row */
export function goTo(row) {
  row.firstChild.focus({ preventScroll: true });
  row.scrollIntoView();
}
