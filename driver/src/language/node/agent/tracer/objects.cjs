// The proxies that note the reads of their keys.
"use strict";

const { callerOf, fieldsOf, isCalledByRunner, linesAbove, mayKnow, readerOf } = require("./callers.cjs");
const { handed, readsOf } = require("./handing.cjs");
const { BRIEF, note, runningTest } = require("./notes.cjs");

const { stringify } = JSON;
/** A line of a test that asserts that two things are equal. */
const COMPARISON = /\bassert\b.*==|[eE]qual|\.toBe\(|\.toMatchObject\(|\.eql\(/;
/** A line that may compare only a value's type or length. */
const NOT_OF_THE_VALUE = /\b(length|type|typeof)\b/;
/** A line that takes all the values of an object. */
const TAKES_ALL = /\.\.\.|\bObject\.(assign|entries|values)\(/;
/** The language looks these keys up by itself, as when it resolves a promise. */
const IMPLICIT_KEYS = new Set(["then", "toJSON", "__esModule"]);
const FALLBACK = /^["'`\]]*\s*(?:\?\?|\|\||=(?![=>]))\s*("[^"]*"|'[^']*'|[\w.-]+|\[\]|\{\})/;
const MOST_TAKEN = 2000;

/**
 * @typedef {{ document: { id: string, isLoadedByTest: boolean }, pointer: string }} Home one object in a parsed text
 * @typedef {{ key: string, value: any, home: Home, origin: string, line: any }} Taken a value that the client
 *   has taken out of an object without naming its key, perhaps into a copy. `origin` is its key in the response.
 */

const proxies = new WeakMap();
/** For each proxy: the value behind it, and its home. @type {WeakMap<object, { value: any, home: Home }>} */
const behind = new WeakMap();
/** `taken` has the latest values that were taken. While `writers` is above zero, values are only written out. */
const state = { /** @type {Taken[]} */ taken: [], writers: 0 };

/**
 * Whether the line falls back on the very value that it has read, as in `body.count ?? 0`.
 * @param {string} text @param {string} key @param {any} value
 */
function isDefault(text, key, value) {
  const literals = text.split(key).slice(1).map((rest) => FALLBACK.exec(rest)?.[1]).filter(Boolean);
  return literals.some((literal) => literal.replaceAll("'", '"') === stringify(behind.get(value)?.value ?? value));
}

/** @param {string} kind @param {Home} home @param {any} line @param {string} how @param {string} key @param {object} [more] */
function noteRead(kind, { document, pointer }, line, how, key, more) {
  note(kind, { ...readerOf(line), how, document: document.id, pointer, key, ...more });
}

/** What `line` gets for `value`, which may be a proxy. @param {any} line @param {string} key @param {any} value */
function given(line, key, value) {
  const { value: plain, home } = behind.get(value) ?? { value };
  const changed = handed(line, "body", key, plain);
  if (changed === plain) return value;
  return home ? traced(changed, home) : changed;
}

/**
 * Notes a read of a key, and gives the value that the reader is to get. A missing key has the value undefined.
 * @param {{ home: Home, origin: string, key: string, value: any, how: string, isListed: boolean, isListedByLibrary?: boolean }} read
 * @param {Function} trap the function that the reader has called
 */
function take({ home, origin, key, value, how, isListed, isListedByLibrary }, trap) {
  if (BRIEF.is_handing && !isListed && readsOf(origin).length === 0 && how !== "copied") return value;
  const lines = state.writers > 0 ? [] : linesAbove(trap);
  const nearest = lines.find(Boolean);
  if (!nearest || nearest.source.isTest) {
    const isLook = nearest || state.writers > 0 || isCalledByRunner(trap);
    if (isLook && value !== undefined) noteRead("value", home, null, "optional", origin);
    const compares = nearest && COMPARISON.test(nearest.text) && !NOT_OF_THE_VALUE.test(nearest.text);
    if (compares && home.document.isLoadedByTest && value !== undefined && typeof value !== "object") {
      note("echo", { ...fieldsOf(nearest), test: runningTest(), document: home.document.id });
    }
    return value;
  }

  // A copy can't tell whether its keys have been listed.
  const takesAll = (isListed || how === "copied") && TAKES_ALL.test(nearest.text);
  const caller = callerOf(key, isListed ? lines.slice(0, 1) : lines);
  const isNamed = caller?.namesKey && (!takesAll || [`.${key}`, `"${key}"]`, `'${key}']`].some((it) => nearest.text.includes(it)));
  const line = isNamed ? caller.line : nearest;
  if (line.source.isTest) return noteRead("value", home, null, "optional", origin), value;
  const isByLibrary = !isNamed && !lines[0];
  const isChosen = isNamed || (!isByLibrary && !isListed && !takesAll && mayKnow(line, key));
  if (value === undefined) {
    if (isNamed || isByLibrary) noteRead("value", home, line, "missing", origin, { is_by_library: isByLibrary });
    return value;
  }
  if (how === "presence" && !isChosen) return value;
  const access = !isChosen ? "escaped" : how === "presence" ? how : isDefault(line.text, key, value) ? "default" : "optional";
  noteRead("value", home, line, access, origin, { is_by_library: isByLibrary, is_listed_by_library: isListedByLibrary });
  const got = given(line, origin, value);
  if (isListed || takesAll) state.taken.push({ key, value: got, home, origin, line: nearest });
  if (state.taken.length > 2 * MOST_TAKEN) state.taken = state.taken.slice(-MOST_TAKEN);
  return got;
}

/** @param {any} value @param {Home} home */
function traced(value, home) {
  if (typeof value !== "object" || value === null || behind.has(value)) return value;
  if (proxies.has(value)) return proxies.get(value);
  // The client may store values of its own in a response, which are handed back as they are.
  const parsed = new Map(Object.entries(value));
  // Once the keys have been listed, reading them all is only copying.
  let isListed = false;
  let isListedByLibrary = false;

  const isOfResponse = (key) => {
    if (typeof key !== "string" || Array.isArray(value)) return false;
    return parsed.has(key) ? parsed.get(key) === value[key] : !(key in value) && !IMPLICIT_KEYS.has(key);
  };
  const handler = {
    get(_, key, receiver) {
      const inner = Reflect.get(value, key, receiver);
      const own = Object.getOwnPropertyDescriptor(value, key);
      // A proxy must give the very value of a frozen property.
      const isFrozen = own && !own.writable && !own.configurable;
      const step = typeof key === "string" && key.replaceAll("~", "~0").replaceAll("/", "~1");
      const isInner = !isFrozen && typeof inner === "object" && (Array.isArray(value) ? isElement(inner) : parsed.get(key) === inner);
      const at = Array.isArray(value) && isInner ? positions.get(inner) : step;
      const wrapped = isInner ? traced(inner, { document: home.document, pointer: `${home.pointer}/${at}` }) : inner;
      if (!isOfResponse(key)) return wrapped;
      const got = take({ home, origin: key, key, value: wrapped, how: "optional", isListed, isListedByLibrary }, handler.get);
      return isFrozen ? inner : got;
    },
    has(_, key) {
      if (!isOfResponse(key)) return key in value;
      const got = take({ home, origin: key, key, value: value[key], how: "presence", isListed }, handler.has);
      return got !== undefined || (!Object.isExtensible(value) && key in value);
    },
    ownKeys() {
      isListed ||= state.writers === 0;
      isListedByLibrary ||= state.writers === 0 && !BRIEF.is_handing && !linesAbove(handler.ownKeys)[0];
      return Reflect.ownKeys(value);
    },
  };
  /** A list may be sorted, so each element keeps the position at which it was parsed. */
  const positions = new Map(Array.isArray(value) ? value.map((element, position) => [element, position]) : []);
  const isElement = (inner) => positions.has(inner);
  const proxy = new Proxy(value, handler);
  proxies.set(value, proxy);
  behind.set(proxy, { value, home });
  return proxy;
}

module.exports = { behind, noteRead, state, take, traced };
