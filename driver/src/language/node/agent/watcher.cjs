// Notes the values that a test's variables hold. `docs/agent.md` describes the note.
// A test evaluates this text as the body of a function that is given `module`, since its runner may
// have replaced `require`.
"use strict";

const MOST_NODES = 3000;
const MOST_ELEMENTS = 4;
const DEEPEST = 9;
const ABSENT = Symbol("absent");
const OPAQUE = ["Promise", "RegExp", "WeakMap", "WeakSet", "ArrayBuffer", "Generator", "AsyncGenerator", "process"];

/** @param {() => unknown} getter @returns {unknown} */
function attempt(getter) {
  try {
    const value = getter();
    // A promise that a getter has made must not fail the test later.
    if (tagOf(value) === "Promise") value.catch(() => {});
    return value === undefined ? ABSENT : value;
  } catch {
    return ABSENT;
  }
}

/** Unlike `instanceof`, this works on objects from another realm. @param {unknown} value @returns {string} */
function tagOf(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** @param {unknown} text @returns {boolean} */
function isText(text) {
  return typeof text === "string" && !/\p{Surrogate}/u.test(text);
}

/** @param {unknown} value @returns {unknown} the value as the note has it, or null if it is no scalar */
function scalar(value) {
  if (value === null) return "null";
  if (typeof value === "boolean") return { bool: value };
  if (typeof value === "bigint") return { number: `${value}n` };
  if (Number.isFinite(value)) return { number: Object.is(value, -0) ? "-0" : String(value) };
  return isText(value) ? { string: value } : null;
}

/** @param {object} value @returns {string[]} the getters that its classes define */
function getterNames(value) {
  const base = Object.getPrototypeOf(value);
  if (!base || !Object.getPrototypeOf(base)) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(base)).filter(([, member]) => member.get);
  return [...own.map(([name]) => name), ...getterNames(base)];
}

/** @param {any} value @returns {[unknown, unknown][]} the steps that lead on from it, each with what it leads to */
function members(value) {
  const tag = tagOf(value);
  if (typeof value !== "object" || OPAQUE.includes(tag) || ArrayBuffer.isView(value)) return [];
  if (tag === "Date") return [[{ call: "toISOString" }, attempt(() => value.toISOString())]];
  if (tag === "Array") {
    return [["length", value.length], ...value.slice(0, MOST_ELEMENTS).map((element, index) => [{ index }, element])];
  }
  if (tag === "Map" || tag === "Headers") {
    const entries = [...value].filter(([key]) => isText(key)).map(([entry, member]) => [{ entry }, member]);
    return [[{ attribute: "size" }, value.size], ...entries];
  }
  const base = Object.getPrototypeOf(value);
  const isPlain = !base || !Object.getPrototypeOf(base);
  const names = new Set([...Object.keys(value), ...getterNames(value), ...(tag === "Error" ? ["message"] : [])]);
  const shown = [...names].filter((name) => isText(name) && (isPlain || !name.startsWith("_")));
  return shown.map((name) => [isPlain ? { key: name } : { attribute: name }, attempt(() => value[name])]);
}

/** Visits what the variables hold, with the shortest expressions first. @param {[unknown, unknown][]} variables */
function nodesOf(variables) {
  const nodes = [];
  const waitingByCost = Array.from({ length: DEEPEST + MOST_ELEMENTS }, () => []);
  const seen = new Set();
  const add = (parent, cost, steps) => {
    for (const [step, member] of steps.filter((pair) => pair && pair[1] !== ABSENT && pair[1] !== undefined)) {
      const value = scalar(member);
      if (value === null && cost < DEEPEST) waitingByCost[cost + 1 + (step.index ?? 0)].push([nodes.length, member]);
      nodes.push([parent, step, value]);
    }
  };
  add(null, 0, variables);
  waitingByCost.forEach((waiting, cost) => {
    for (const [parent, value] of waiting) {
      if (nodes.length < MOST_NODES && !seen.has(value)) attempt(() => add(parent, cost, members(value)));
      seen.add(value);
    }
  });
  return nodes;
}

/** @param {any} fs @param {number} file @param {number} point @param {Record<string, () => unknown>} variables */
module.exports = function watch(fs, file, point, variables) {
  const nodes = nodesOf(Object.entries(variables).map(([variable, getter]) => [{ variable }, attempt(getter)]));
  const test = process[Symbol.for("httpmut.runningTest")]?.() ?? null;
  const log = fs.openSync(process.env.HTTPMUT_LOG, "a");
  fs.writeSync(log, `N watched ${JSON.stringify({ file, point, test, nodes })}\n`);
  fs.closeSync(log);
};
