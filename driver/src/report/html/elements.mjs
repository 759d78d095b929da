// The small parts of the page. Text only ever enters it here, and only as text nodes.

export const CLASSES = ["pinned", "shape-only", "ignored"];

export const MEANINGS = {
  pinned: "a plausible wrong value is caught",
  "shape-only": "the code needs it, yet no test checks its value",
  ignored: "no change is noticed",
  needed: "the code needs it, and it has no value of its own to check",
  undecided: "some of its mutants have no verdict",
  untried: "no test met a mutant of it",
};

/** Such as `h("p.faint", {title}, "text", child)`. An attribute that is a function is a listener.
 * @param {string} selector @param {object} attributes @returns {HTMLElement} */
export function h(selector, attributes = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value != null) element.setAttribute(key, value);
  }
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

/** Spells out controls, and the marks that would turn the text around them. @param {string} text */
function visible(text) {
  const spelt = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spelt);
}

/** @param {number} count */
export const number = (count) => count.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} state */
export const tag = (state) => h("span.tag", { "data-tone": state }, state);

/** @param {() => void} click */
export const link = (click, ...children) => h("button.link", { type: "button", click }, ...children);

/** @param {Record<string, number>} counts */
export function bar(counts) {
  const classes = CLASSES.filter((name) => counts[name]);
  const title = classes.map((name) => `${number(counts[name])} ${name}`).join(", ");
  const part = (name) => h("span", { "data-tone": name, style: `flex: ${counts[name]}` });
  return h("span.bar", { title }, classes.map(part));
}

/** Fills `parent` with the first `step` items, and a button for the next.
 * @template T @param {HTMLElement} parent @param {T[]} items @param {number} step
 * @param {(item: T) => HTMLElement} draw */
export function paged(parent, items, step, draw, from = 0) {
  const drawn = items.slice(from, from + step).map(draw);
  parent.append(...drawn);
  const left = items.length - from - step;
  if (left > 0) {
    const more = link(() => {
      more.remove();
      const [first] = paged(parent, items, Math.max(step, 100), draw, from + step);
      first.querySelector("summary")?.focus();
    }, `Show more (${number(left)} left)`);
    more.classList.add("more");
    parent.append(more);
  }
  return drawn;
}

/** The JSON that the element with this id holds as gzip in base64. @param {string} id */
export function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
