// Notes the values that a test's variables hold. `docs/agent.md` describes the note.
// A test evaluates this text as the body of a function that is given `module`, since its runner may
// have replaced `require`.
"use strict";

const MOST_NODES = 3000;
const MOST_ELEMENTS = 4;
const DEEPEST = 9;
// In the test of an API an attribute counts as so many steps, so that applications leave room for the bodies.
const STEPS_IN_ATTRIBUTE = 4;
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

/** Whether a test client of any framework has returned `value`. @param {any} value @returns {boolean} */
function isResponse(value) {
  return attempt(() => typeof value === "object" && "headers" in value && ("status" in value || "statusCode" in value)) === true;
}

/** Whether the body of a response has to be awaited, as that of `fetch` and of Playwright. @param {any} response */
function hasAwaitedBody(response) {
  return typeof response.json === "function" && typeof response.text === "function";
}

/**
 * The ways to the status and the body, and nothing else that a response has.
 * @param {any} response @param {unknown} awaited @returns {[unknown, unknown][]}
 */
function statusAndBody(response, awaited) {
  const member = (name) => attempt(() => response[name]);
  const way = (name) =>
    typeof member(name) === "function" ? [{ call: name }, attempt(() => response[name]())] : [{ attribute: name }, member(name)];
  const bodies = hasAwaitedBody(response) ? [[{ awaited: "json" }, awaited]] : ["body", "data", "json"].map(way);
  return [...["status", "statusCode"].map(way), ...bodies];
}

/**
 * Visits what the variables hold, with the shortest expressions first.
 * @param {[unknown, unknown][]} variables
 * @param {Map<unknown, unknown> | null} responses in the test of an API, each response with its awaited body
 */
function nodesOf(variables, responses) {
  const nodes = [];
  const waitingByCost = Array.from({ length: DEEPEST + Math.max(MOST_ELEMENTS, STEPS_IN_ATTRIBUTE) }, () => []);
  const seen = new Set();
  const add = (parent, cost, steps, attributeCost = 1) => {
    for (const [step, member] of steps.filter((pair) => pair && pair[1] !== ABSENT && pair[1] !== undefined)) {
      const value = scalar(member);
      const ownCost = step.attribute ? attributeCost : 1 + (step.index ?? 0);
      if (value === null && cost < DEEPEST) waitingByCost[cost + ownCost].push([nodes.length, member]);
      nodes.push([parent, step, value]);
    }
  };
  const visit = (parent, cost, value) => {
    if (responses?.has(value)) add(parent, cost, statusAndBody(value, responses.get(value)));
    else add(parent, cost, members(value), responses ? STEPS_IN_ATTRIBUTE : 1);
  };
  add(null, 0, variables);
  waitingByCost.forEach((waiting, cost) => {
    for (const [parent, value] of waiting) {
      if (nodes.length < MOST_NODES && !seen.has(value)) attempt(() => visit(parent, cost, value));
      seen.add(value);
    }
  });
  return nodes;
}

/** @typedef {Record<string, () => unknown>} Variables */

/** @param {Variables} variables @returns {Map<any, unknown>} the responses among them, with no body yet */
function responsesIn(variables) {
  return new Map(Object.values(variables).map(attempt).filter(isResponse).map((response) => [response, ABSENT]));
}

/** @param {any} fs @param {number} file @param {number} point @param {Variables} variables */
function watch(fs, file, point, variables, responses = null) {
  const nodes = nodesOf(Object.entries(variables).map(([variable, getter]) => [{ variable }, attempt(getter)]), responses);
  const test = process[Symbol.for("httpmut.runningTest")]?.() ?? null;
  const log = fs.openSync(process.env.HTTPMUT_LOG, "a");
  fs.writeSync(log, `N watched ${JSON.stringify({ file, point, test, nodes })}\n`);
  fs.closeSync(log);
}

/** Watches the test of an API. */
function watchResponses(fs, file, point, variables) {
  watch(fs, file, point, variables, responsesIn(variables));
}

/** Watches the test of an API, which can await the bodies. It reads a copy of a body that can be read only once. */
async function awaitResponses(fs, file, point, variables) {
  const responses = responsesIn(variables);
  for (const response of [...responses.keys()].filter(hasAwaitedBody)) {
    // A stream of events never ends.
    if (attempt(() => /event-stream/.test(response.headers.get("content-type"))) === true) continue;
    responses.set(response, await (async () => (response.clone?.() ?? response).json())().catch(() => ABSENT));
  }
  watch(fs, file, point, variables, responses);
}

module.exports = { watch, watchResponses, awaitResponses };
