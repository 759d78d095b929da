// Has `JSON.parse` return proxies that note the reads of their keys.
"use strict";

const { createHash } = require("node:crypto");
const Module = require("node:module");
const consumers = require("node:stream/consumers");
const v8 = require("node:v8");
const { linesAbove, readerOf } = require("./callers.cjs");
const { noteDecoded } = require("./calls.cjs");
const { BRIEF, note, runningTest } = require("./notes.cjs");
const { behind, state, traced } = require("./objects.cjs");
const { inEveryRealm } = require("../realms.cjs");

const { parse, stringify } = JSON;
const shapeOf = (keys) => stringify([...keys].sort());
/** Null while the driver doesn't know the responses yet. */
const SHAPES = BRIEF.shapes && new Set(BRIEF.shapes.map(shapeOf));

/**
 * Without shapes, that is all JSON that is parsed during a test or for the user's code, unless it is too large to capture.
 * @param {string[]} keys @param {() => string} text @param {Function} parser
 */
function mayBeResponse(keys, text, parser) {
  if (SHAPES) return SHAPES.has(shapeOf(keys));
  const isForUser = keys.length === 0 || runningTest() || linesAbove(parser).some(Boolean);
  if (isForUser && text().length <= BRIEF.largest_body) return true;
  note("declined", { keys });
  return false;
}

/** Gives the value to hand on, unless it can't be followed. @param {any} value @param {() => string} text @param {Function} parser @param {boolean} canFollow */
function tracedIfResponse(value, text, parser, canFollow) {
  let first = value;
  while (Array.isArray(first)) [first] = first;
  const hasKeys = typeof first === "object" && first !== null;
  if (typeof value !== "object" || value === null || !mayBeResponse(hasKeys ? Object.keys(first) : [], text, parser)) return value;
  const line = linesAbove(parser).find(Boolean);
  const id = BRIEF.is_handing ? "" : createHash("sha256").update(text()).digest("hex").slice(0, 16);
  note("document", { id, text: text() });
  // The values of a list without objects are followed no further. Where a library parses it, they escape later.
  if (hasKeys || line) note("parsed", { ...readerOf(line), document: id, is_followed: hasKeys && canFollow });
  return hasKeys ? traced(value, { document: { id, isLoadedByTest: Boolean(line?.source.isTest) }, pointer: "" }) : value;
}

/**
 * A proxy can't be cloned, so this gives a value with the proxies in it replaced by their targets.
 * @param {any} value @param {boolean} escapes whether the values are noted as taken @param {Map<any, any>} seen
 */
function withoutProxies(value, escapes, seen = new Map()) {
  if (seen.has(value)) return seen.get(value);
  const plain = behind.get(value)?.value ?? value;
  if (!isContainer(plain)) return plain;
  const copy = Array.isArray(plain) ? [] : {};
  seen.set(value, copy);
  for (const [key, inner] of Object.entries(escapes ? value : plain)) copy[key] = withoutProxies(inner, escapes, seen);
  return copy;
}

/** @param {any} value */
function isContainer(value) {
  return Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]";
}

/** The `clone` of `original`, traced wherever that is. @param {any} original @param {any} clone @param {Set<any>} seen */
function tracedLike(original, clone, seen = new Set()) {
  if (behind.has(original)) return traced(clone, behind.get(original).home);
  if (!isContainer(original) || seen.has(original)) return clone;
  seen.add(original);
  for (const key of Object.keys(original)) clone[key] = tracedLike(Object.getOwnPropertyDescriptor(original, key).value, clone[key], seen);
  return clone;
}

inEveryRealm(({ JSON: json }) => {
  const { parse: ownParse, stringify: ownStringify } = json;
  json.parse = function parseAndTrace(text, reviver) {
    if (text === "") noteDecoded({ method: "", url: "", status: 204 }, parseAndTrace);
    const value = ownParse(text, reviver);
    if (!reviver) return tracedIfResponse(value, () => String(text), parseAndTrace, true);
    tracedIfResponse(parse(text), () => String(text), parseAndTrace, false);
    return value;
  };
  json.stringify = (...words) => {
    state.writers += 1;
    try {
      return ownStringify(...words);
    } finally {
      state.writers -= 1;
    }
  };
});

// Node's own modules keep the `JSON.parse` that they started with.
consumers.json = async (stream) => JSON.parse(await consumers.text(stream));
const { serialize } = v8;
v8.serialize = (value) => serialize(withoutProxies(value, true));
Module.syncBuiltinESMExports();

const loadJson = Module._extensions[".json"];
Module._extensions[".json"] = function loadAndTrace(module, file) {
  loadJson.call(this, module, file);
  const value = module.exports;
  if (!file.includes("/node_modules/")) module.exports = tracedIfResponse(value, () => stringify(value), loadAndTrace, true);
};

const { structuredClone } = globalThis;
if (structuredClone) globalThis.structuredClone = (value, ...rest) => tracedLike(value, structuredClone(withoutProxies(value, false), ...rest));
