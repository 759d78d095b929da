// Notes the client's lines that lead to each `fetch`, and those that parse a body as JSON.
"use strict";

const { MOST_FRAMES, onAwaited } = require("../awaits.cjs");
const { fieldsOf, lineOf, linesAbove } = require("./callers.cjs");
const { BRIEF, note, runningTest } = require("./notes.cjs");
const { framesAbove } = require("../stack.cjs");

/** For each response whose request has been noted, the test that got it last. A mock may give one to many tests. */
const testsByResponse = new WeakMap();

/**
 * The fields of a note with the client's lines up to the test's. A mock's own lines come before both.
 * @param {NodeJS.CallSite[]} frames @returns {object | null}
 */
function stackOf(frames) {
  const all = BRIEF.is_handing ? [] : frames.map(lineOf).filter(Boolean);
  const start = all.findIndex((line) => !line.source.isTest);
  if (start < 0) return null;
  const end = all.findIndex((line, at) => at > start && line.source.isTest);
  return { lines: all.slice(start, end < 0 ? undefined : end).map(fieldsOf), test_line: all[end]?.number ?? null, test: runningTest() };
}

/** @param {any} response @param {() => object | null} stack */
function noteRequest(response, stack) {
  const fields = testsByResponse.get(response) !== runningTest() && stack();
  if (!fields) return;
  testsByResponse.set(response, runningTest());
  note("requested", { ...fields, method: "", url: response.url, status: response.status });
}

/** The caller of `callee` parses the body of the response with this `head`. @param {object} head @param {Function} callee */
function noteDecoded(head, callee) {
  const fields = linesAbove(callee)[0]?.source.isTest === false && stackOf(framesAbove(callee, MOST_FRAMES));
  if (fields) note("decoded", { ...fields, ...head });
}

/** @param {any} home the global object, or the package undici */
function watchCalls(home) {
  onAwaited(home.Response, (response, frames) => noteRequest(response, () => stackOf(frames())));
  home.fetch = new Proxy(home.fetch, {
    apply: function apply(target, self, words) {
      const [stack, pending] = [stackOf(framesAbove(apply, MOST_FRAMES)), Reflect.apply(target, self, words)];
      pending.then((response) => noteRequest(response, () => stack), () => {});
      return pending;
    },
  });
}

module.exports = { noteDecoded, watchCalls };
