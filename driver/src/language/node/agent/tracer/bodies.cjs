// Has `JSON.parse` return proxies that note the reads of their keys.
"use strict";

const { createHash } = require("node:crypto");
const Module = require("node:module");
const consumers = require("node:stream/consumers");
const vm = require("node:vm");
const { callerOf, fieldsOf, linesAbove, mayKnow, noteContext } = require("./callers.cjs");
const { BRIEF, note, runningTest } = require("./notes.cjs");

const { stringify } = JSON;
const shapeOf = (keys) => stringify([...keys].sort());
/** Null while the driver doesn't know the responses yet. */
const SHAPES = BRIEF.shapes && new Set(BRIEF.shapes.map(shapeOf));
/** A line of a test that asserts that two things are equal. */
const COMPARISON = /\bassert\b.*==|[eE]qual|\.toBe\(|\.toMatchObject\(|\.eql\(/;
/** A line that may compare only a value's type or length. */
const NOT_OF_THE_VALUE = /\b(length|type|typeof)\b/;
/** The language looks these keys up by itself, as when it resolves a promise. */
const IMPLICIT_KEYS = new Set(["then", "toJSON", "__esModule"]);
const FALLBACK = /^["'`\]]*\s*(?:\?\?|\|\||=(?![=>]))\s*("[^"]*"|'[^']*'|[\w.-]+|\[\]|\{\})/;

const proxies = new WeakMap();
const targets = new WeakMap();

/** One parsed text. It is noted only if something in it is read. */
class Document {
  #id;

  /** @param {string} text @param {boolean} isLoadedByTest */
  constructor(text, isLoadedByTest) {
    this.text = text;
    this.isLoadedByTest = isLoadedByTest;
  }

  get id() {
    if (!this.#id) {
      this.#id = createHash("sha256").update(this.text).digest("hex").slice(0, 16);
      note("document", { id: this.#id, text: this.text });
    }
    return this.#id;
  }
}

/**
 * Whether the line falls back on the very value that it has read, as in `body.count ?? 0`.
 * @param {string} text @param {string} key @param {any} value
 */
function isDefault(text, key, value) {
  const literals = text.split(key).slice(1).map((rest) => FALLBACK.exec(rest)?.[1]);
  return literals.some((literal) => literal?.replaceAll("'", '"') === stringify(value));
}

/** @param {any} value @param {Document} document @param {string} pointer */
function traced(value, document, pointer) {
  if (typeof value !== "object" || value === null || targets.has(value)) return value;
  if (proxies.has(value)) return proxies.get(value);
  // The client may store objects of its own in a response, which are handed back as they are.
  const parsed = new Set(Object.values(value));
  // Once the keys have been listed, reading them all is only copying.
  let isListed = false;

  const noteRead = (key, how, trap) => {
    const isPresent = Object.hasOwn(value, key);
    if (typeof key !== "string" || Array.isArray(value) || (!isPresent && (key in value || IMPLICIT_KEYS.has(key)))) return;
    const lines = linesAbove(trap);
    const nearest = lines.find(Boolean);
    if (nearest?.source.isTest) {
      const compares = COMPARISON.test(nearest.text) && !NOT_OF_THE_VALUE.test(nearest.text);
      if (compares && document.isLoadedByTest && isPresent && typeof value[key] !== "object") {
        note("echo", { ...fieldsOf(nearest), test: runningTest(), document: document.id });
      }
      return;
    }
    const caller = callerOf(key, isListed ? lines.slice(0, 1) : lines);
    if (!caller || caller.line.source.isTest || !(caller.namesKey || (isPresent && !isListed && mayKnow(caller.line, key)))) return;
    if (!isPresent) how = "missing";
    else if (how === "optional" && isDefault(caller.line.text, key, value[key])) how = "default";
    note("value", { ...fieldsOf(caller.line), test: runningTest(), how, document: document.id, pointer, key });
  };

  const handler = {
    get(_, key, receiver) {
      noteRead(key, "optional", handler.get);
      const inner = Reflect.get(value, key, receiver);
      const own = Object.getOwnPropertyDescriptor(value, key);
      // A proxy must give the very value of a frozen property.
      if (typeof key !== "string" || !parsed.has(inner) || !(own?.writable || own?.configurable)) return inner;
      return traced(inner, document, `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`);
    },
    has(_, key) {
      noteRead(key, "presence", handler.has);
      return key in value;
    },
    ownKeys() {
      isListed = true;
      return Reflect.ownKeys(value);
    },
  };
  const proxy = new Proxy(value, handler);
  proxies.set(value, proxy);
  targets.set(proxy, value);
  return proxy;
}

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

/** @param {any} value @param {() => string} text @param {Function} parser */
function tracedIfResponse(value, text, parser) {
  let first = value;
  while (Array.isArray(first)) [first] = first;
  if (typeof first !== "object" || first === null || !mayBeResponse(Object.keys(first), text, parser)) return value;
  const isLoadedByTest = Boolean(linesAbove(parser).find(Boolean)?.source.isTest);
  return traced(value, new Document(text(), isLoadedByTest), "");
}

/**
 * A proxy can't be cloned, so this gives a value with the proxies in it replaced by their targets.
 * @param {any} value @param {Map<any, any>} seen
 */
function withoutProxies(value, seen = new Map()) {
  if (seen.has(value)) return seen.get(value);
  const plain = targets.get(value) ?? value;
  const isContainer = Array.isArray(plain) || Object.prototype.toString.call(plain) === "[object Object]";
  if (!isContainer) return plain;
  const copy = Array.isArray(plain) ? [] : {};
  seen.set(value, copy);
  for (const [key, inner] of Object.entries(plain)) copy[key] = withoutProxies(inner, seen);
  return copy;
}

/** @param {typeof JSON} json that of one realm */
function watchParser(json) {
  const original = json.parse;
  json.parse = function parseAndTrace(text, reviver) {
    const value = original(text, reviver);
    return reviver ? value : tracedIfResponse(value, () => String(text), parseAndTrace);
  };
}

watchParser(JSON);

// Jest runs each test file in a context with a `JSON` of its own.
const { createContext } = vm;
vm.createContext = (...words) => {
  const context = createContext(...words);
  watchParser(vm.runInContext("JSON", context));
  noteContext(context);
  return context;
};

// Node's own modules keep the `JSON.parse` that they started with.
consumers.json = async (stream) => JSON.parse(await consumers.text(stream));
Module.syncBuiltinESMExports();

const loadJson = Module._extensions[".json"];
Module._extensions[".json"] = function loadAndTrace(module, file) {
  loadJson.call(this, module, file);
  const value = module.exports;
  if (!file.includes("/node_modules/")) module.exports = tracedIfResponse(value, () => stringify(value), loadAndTrace);
};

const { structuredClone } = globalThis;
if (structuredClone) globalThis.structuredClone = (value, ...rest) => structuredClone(withoutProxies(value), ...rest);
