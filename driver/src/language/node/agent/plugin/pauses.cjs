// Cuts short the back-off that a changed response makes a client begin. `docs/agent.md` has the rules.
"use strict";

// These are saved now, because tests replace them with mocks.
const { closeSync, openSync, readFileSync, writeSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const timers = require("node:timers");
const promises = require("node:timers/promises");
const { framesAbove } = require("../stack.cjs");
const { ownPath } = require("./failures.cjs");
const { fileName, isSelecting, log, note } = require("./notes.cjs");

const { clearTimeout, setTimeout } = timers;
const { stringify } = JSON;
const clock = process.hrtime.bigint;
const now = () => Number(clock()) / 1e6;

const PAUSES = path.join(__dirname, "../../pauses");
const IS_PROBE = isSelecting || (process.env.HTTPMUT_MUTANT ?? "baseline") !== "baseline";
const SHORTEST_PAUSE = 10;
const MOST_PAUSES = 50;
/** A timer that is cleared, or whose test ends, within so many milliseconds was no pause. */
const GRACE = 5;
/** Any other timer up to this length may be what the test waits for, and stays ahead of a shortened one. */
const LONGEST_OTHER_WAIT = 500;
const NOT_OF_THE_CLIENT = /^node:|\/_httpmut_|\/node_modules\/(@?jest|@?vitest|mocha|@?playwright|newman|postman-|nock|msw|@mswjs|undici|@?sinon)/;
/** A callback that goes on with the work, and one that gives it up. A promise's own function has no text. */
const GOES_ON = /^function \(\) \{ \[native code\] \}$|resolve|retr[yi]|attempt/i;
const GIVES_UP = /abort|reject\(|destroy|cancel/i;

let testPath;
let knownPauses = "";
let busyUntil = 0;

/** @param {string} test @param {NodeJS.CallSite | undefined} caller */
function isBackOff(test, caller) {
  // A warm process gives each step's modules another query.
  const file = caller?.getFileName()?.split("?")[0];
  if (!file || NOT_OF_THE_CLIENT.test(file)) return false;
  testPath ??= new RegExp(readFileSync(path.join(__dirname, "../../test-path"), "utf8"));
  const own = ownPath(file) && fileName(ownPath(file));
  if (own && (testPath.test(own) || test.startsWith(`${own}::`))) return false;
  // A line's number may differ between runs that measure coverage and those that don't.
  const pause = `${file} ${caller.getFunctionName() ?? ""} ${test}\n`;
  if (IS_PROBE && !knownPauses.includes(pause)) knownPauses = readFileSync(PAUSES, "utf8");
  if (knownPauses.includes(pause)) return false;
  const step = IS_PROBE ? readFileSync(log, "utf8").split('"note":"done"').at(-1) : "";
  if (/^(S \d|D \d+ \d+ \d)/m.test(step)) return step.split(`"paused","test":${stringify(test)}`).length <= MOST_PAUSES;
  const pauses = openSync(PAUSES, "a");
  writeSync(pauses, pause);
  closeSync(pauses);
  return false;
}

/** @param {() => string | null} runningTest */
function watchPauses(runningTest) {
  /** Gives nothing unless the timer is a back-off. Then `start` sets it, and hands it to a function that ends it early. */
  const shorten = (callee, milliseconds, goesOn, start) => {
    const test = milliseconds >= SHORTEST_PAUSE && goesOn() && runningTest();
    const isShortened = test && isBackOff(test, framesAbove(callee, 1)[0]);
    if (!isShortened && milliseconds <= LONGEST_OTHER_WAIT) busyUntil = Math.max(busyUntil, now() + Number(milliseconds));
    if (!isShortened) return undefined;
    return start((timer, finish) => {
      const check = () => {
        if (timer._destroyed || !timer.hasRef() || runningTest() !== test) return;
        if (now() < busyUntil) return void setTimeout(check, busyUntil - now() + GRACE);
        clearTimeout(timer);
        note("paused", { test });
        finish();
      };
      setTimeout(check, GRACE);
      return timer;
    });
  };

  const withCallback = (original, self, words) => {
    const [callback, milliseconds, ...rest] = words;
    const goesOn = () => typeof callback === "function" && GOES_ON.test(callback) && !GIVES_UP.test(callback);
    const start = (watch) => watch(original(...words), () => callback(...rest));
    return shorten(withCallback, milliseconds, goesOn, start) ?? Reflect.apply(original, self, words);
  };
  const withPromise = (original, self, words) => {
    const [milliseconds, value, options] = words;
    const start = (watch) => new Promise((resolve) => watch(setTimeout(resolve, milliseconds, value), () => resolve(value)));
    // A timer that can be aborted, or that keeps no process alive, races something.
    return shorten(withPromise, milliseconds, () => !options?.signal && options?.ref !== false, start) ?? Reflect.apply(original, self, words);
  };
  globalThis.setTimeout = timers.setTimeout = new Proxy(setTimeout, { apply: withCallback });
  promises.setTimeout = new Proxy(promises.setTimeout, { apply: withPromise });
  syncBuiltinESMExports();
}

module.exports = { watchPauses };
