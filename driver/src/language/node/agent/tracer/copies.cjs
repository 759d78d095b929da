// Follows values into the copies that the client makes, whose keys then get accessors that note their reads.
// The driver has rewritten the client's source so that it calls `httpmutCopied` and `httpmutAsked`.
"use strict";

const path = require("node:path");
const { linesAbove } = require("./callers.cjs");
const { asked } = require("./heads.cjs");
const { BRIEF } = require("./notes.cjs");
const { behind, noteRead, state, take } = require("./objects.cjs");
const { WORKING_FOLDER } = require("../files.cjs");
const { inEveryRealm } = require("../realms.cjs");
const { rewriteSources } = require("../sources.cjs");

/** The arguments of `Object.fromEntries` are taken to be within so many lines of its name. */
const LINES_OF_CALL = 10;

/** @param {string} key */
const plain = (key) => key.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

/** @param {object} copy @param {string} key @param {import("./objects.cjs").Taken} taken */
function watch(copy, key, { home, origin, value }) {
  const get = () => take({ home, origin, key, value, how: "copied", isListed: false }, get);
  const set = (other) => Object.defineProperty(copy, key, { value: other, writable: true });
  Object.defineProperty(copy, key, { get, set });
}

/**
 * Watches the keys of `copy` that have the values which were `taken`.
 * @param {any} copy @param {import("./objects.cjs").Taken[]} taken
 * @param {boolean} isOnlyCopy whether the values that were taken and left out went nowhere else
 */
function follow(copy, taken, isOnlyCopy) {
  if (taken.length === 0 || typeof copy !== "object" || copy === null || behind.has(copy)) return copy;
  const found = new Set();
  for (const [key, own] of Object.entries(Object.getOwnPropertyDescriptors(copy))) {
    const equal = own.writable && own.configurable ? taken.filter((one) => one.value === own.value) : [];
    const isTelling = equal.length === 1 && own.value !== null && /^(object|string)$/.test(typeof own.value);
    const source = equal.findLast((one) => plain(one.key) === plain(key)) ?? (isTelling && equal[0]);
    if (source) found.add(source), watch(copy, key, source);
  }
  const followed = new Set(isOnlyCopy && found.size > 0 ? taken : found);
  followed.forEach(({ home, line, origin }) => noteRead("followed", home, line, "escaped", origin));
  state.taken = state.taken.filter((one) => !followed.has(one));
  return copy;
}

/** What the lines from `first` to `last` of the file that called `callee` have taken. @param {Function} callee @param {(line: number) => number[]} range */
function takenNear(callee, range) {
  const line = state.taken.length > 0 && linesAbove(callee)[0];
  const [first, last] = line ? range(line.number) : [];
  return line ? state.taken.filter((one) => one.line.source === line.source && first <= one.line.number && one.line.number <= last) : [];
}

inEveryRealm((home) => {
  const { assign, fromEntries } = home.Object;
  const hooks = {
    httpmutAsked: asked,
    httpmutCopied: function copied(copy, first, last, isOnlyCopy) {
      return follow(copy, takenNear(copied, () => [first, last]), isOnlyCopy);
    },
  };
  for (const [name, value] of Object.entries(hooks)) Object.defineProperty(home, name, { value, configurable: true });
  home.Object.assign = (...objects) => {
    const before = state.taken.at(-1);
    const copy = assign(...objects);
    return state.taken.at(-1) === before ? copy : follow(copy, state.taken.slice(state.taken.lastIndexOf(before) + 1), true);
  };
  home.Object.fromEntries = function copyEntries(entries) {
    return follow(fromEntries(entries), takenNear(copyEntries, (line) => [line, line + LINES_OF_CALL]), false);
  };
});

rewriteSources((file) => BRIEF.rewritten[path.relative(WORKING_FOLDER, path.resolve(file))]);
