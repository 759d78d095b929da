// The small parts of the page. Text only ever enters it here, and only as text nodes.

/** The states of a field that are counted. */
export const CLASSES = ["pinned", "shape-only", "ignored", "undecided"];
export const USE_STATES = ["checked", "weak", "unchecked", "never-present", "undecided"];

export const FIELD_MEANINGS = {
  pinned: "a plausible wrong value is caught",
  "shape-only": "the code needs it, yet no test checks its value",
  ignored: "no change is noticed",
  undecided: "some of its mutants have no verdict",
  needed: "the code needs it, and it has no value of its own to check",
  holder: "the tests notice changes inside it",
  untried: "no test met a mutant of it",
};

export const USE_MEANINGS = {
  checked: "a test catches a wrong value",
  weak: "checked only with values that would hide a mistake",
  unchecked: "no test catches a wrong value",
  "never-present": "no response has the key",
  undecided: "the run did not get to it",
};

const COPIED_FOR_MS = 1500;

/** Makes an element, as in `h("p.faint", {title}, "text", child)`. An attribute that is a function is a listener.
 * @param {string} selector @param {object} attributes @returns {HTMLElement} */
export function h(selector, attributes = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value != null) element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

/** Spells out controls, and the marks that would turn the text around them. @param {string} text */
function visible(text) {
  const spelt = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spelt);
}

/** @param {string} selector @returns {HTMLElement} */
export const find = (selector) => document.querySelector(selector);

/** @param {number} count */
export const number = (count) => count.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} state */
export const tag = (state) => h("span.tag", { "data-tone": state }, state);

/** @param {string | null | undefined} text */
export const code = (text) => text && h("code", {}, text);

/** @param {() => void} click */
export const button = (click, ...children) => h("button.link", { type: "button", click }, ...children);

/** @param {string[]} states @param {Record<string, number>} counts */
export function bar(states, counts) {
  const present = states.filter((state) => counts[state]);
  const title = present.map((state) => `${number(counts[state])} ${state}`).join(", ") || "nothing decided";
  const part = (state) => h("span", { "data-tone": state, style: `flex: ${counts[state]}` });
  return h("span.bar", { title, role: "img", "aria-label": title }, present.map(part));
}

/** The count of each state, for a row. @param {string[]} states @param {Record<string, number>} counts */
export function countsOf(states, counts) {
  const one = (state) => h(counts[state] ? "span.mark" : "span.mark.none", { "data-tone": state, title: state }, number(counts[state] ?? 0));
  return h("span.counts", {}, states.map(one));
}

/** A list of labelled facts, without those that are missing. @param {[string, any][]} pairs */
export function facts(pairs) {
  return h("dl.facts", {}, pairs.filter(([, fact]) => fact).map(([label, fact]) => [h("dt", {}, label), h("dd", {}, fact)]));
}

/** A list with the first `step` items and a button for more, or null if there are no items.
 * @template T @param {T[]} items @param {number} step @param {(item: T) => any} draw */
export function shortList(items, step, draw) {
  const list = h("ul");
  const extend = (from, to) => {
    const drawn = items.slice(from, to).map((item) => h("li", { tabindex: -1 }, draw(item)));
    const more = () => {
      list.lastChild.remove();
      extend(to, to + 100)[0].focus();
    };
    list.append(...drawn, ...(to < items.length ? [h("li", {}, button(more, `Show more (${number(items.length - to)} left)`))] : []));
    return drawn;
  };
  return extend(0, step).length ? list : null;
}

/** A row whose contents are drawn when it is first opened. Its `show` opens it, and waits for them.
 * @param {string} selector @param {any[]} summary @param {() => any} draw
 * @returns {HTMLDetailsElement & {show: () => Promise<void>}} */
export function disclosure(selector, summary, draw) {
  let drawing;
  const fill = () => (drawing ??= Promise.resolve(draw()).then((contents) => row.append(h("div.contents", {}, contents))));
  const row = h(selector, { toggle: () => row.open && fill() }, h("summary", { click: fill }, summary));
  return Object.assign(row, { show: () => ((row.open = true), fill()) });
}

/** A shell command, with a button that copies it. @param {string} text */
export function command(text) {
  const shown = code(text);
  // Where the clipboard is out of reach, the selection is ready for the user's own keys.
  const copy = button(async () => {
    getSelection().selectAllChildren(shown);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    for (const other of document.querySelectorAll(".command > button")) other.textContent = "Copy";
    copy.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (copy.textContent = "Copy"), COPIED_FOR_MS);
  }, "Copy");
  return h("div.command", {}, shown, copy);
}

/** The JSON that the element with this id holds as gzip in base64. @param {string} id */
export function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
