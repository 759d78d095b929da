// Playwright Test. A reporter in its main process selects the tests and notes their results, and its workers say which test is running.
"use strict";

const http = require("node:http");
const https = require("node:https");
const path = require("node:path");
const { stripVTControlCharacters } = require("node:util");
const { framesAbove } = require("../stack.cjs");
const { addFlags } = require("./flags.cjs");
const { isRequested, isSelecting, isTapping, note, noteBroken, noteOwner, noteResult, step, testName } = require("./notes.cjs");

/** The module that has the running test of a worker. */
const GLOBALS = /\/playwright\/lib\/(common\/)?globals\.js$/;

/** @param {any} config @param {string} project its name, if it has one @param {string[]} titlePath the file's name comes first */
function nameOf(config, project, [file, ...titles]) {
  return testName(path.resolve(config.rootDir, file), project ? [`[${project}]`, ...titles] : titles);
}

/** A reporter gets only the text of an error, with colours. @param {any} error */
function revived({ message, stack, value } = {}) {
  const text = stripVTControlCharacters(message ?? value ?? "");
  const [, kind = "Error", rest] = /^(?:(\w*Error): )?(.*)/s.exec(text);
  return { name: /\bexpect(\.\w+)?\(/.test(text) ? "AssertionError" : kind, message: rest, stack: stripVTControlCharacters(stack ?? "") };
}

/** The tests of a serial group build on one another. @param {any} suite @returns {any} the outermost such group around `suite` */
function serialGroupOf(suite) {
  return suite && (serialGroupOf(suite.parent) ?? (suite._parallelMode === "serial" ? suite : undefined));
}

class Reporter {
  constructor() {
    // A Playwright that a test starts is a part of that test.
    delete process.env.PW_TEST_REPORTER;
  }

  printsToStdio() {
    return false;
  }

  /** @param {any} test */
  name(test) {
    const [, project, ...titlePath] = test.titlePath();
    return nameOf(this.config, project, titlePath);
  }

  /** A version without this hook runs all the tests of the requested files. @param {any} run */
  preprocess({ config, suite, testRun }) {
    this.config = config;
    // Other projects depend on these, which Playwright doesn't let a reporter leave out.
    const needed = new Set(suite.suites.map((one) => one.project()).flatMap(({ dependencies, teardown }) => [...dependencies, teardown]));
    for (const test of suite.suites.filter((one) => !needed.has(one.project().name)).flatMap((one) => one.allTests())) {
      const group = serialGroupOf(test.parent)?.allTests() ?? [test];
      if (!group.some((member) => isRequested(this.name(member)))) testRun.exclude(test);
    }
  }

  /** @param {any} config */
  onBegin(config) {
    this.config = config;
  }

  /** @param {any} test @param {any} result */
  onTestEnd(test, { status, retry, duration, errors }) {
    // An earlier failure has kept the test from running.
    if (status === "interrupted" || (status === "skipped" && test.expectedStatus !== "skipped")) return;
    if (status === test.expectedStatus) noteResult(this.name(test), status === "passed" ? "passed" : "skipped", duration);
    else if (retry >= test.retries) noteResult(this.name(test), "failed", duration, revived(errors[0]));
  }

  /** @param {any} error */
  onError(error) {
    noteBroken("Playwright", revived(error));
  }
}

/** Playwright runs a group's `beforeAll` and `afterAll` inside whichever tests come first and last. @param {any} info @param {string} test */
function setHooksApart(info, test) {
  const run = info._runWithTimeout;
  let isInHook = false;
  info._runWithTimeout = async function (runnable, ...rest) {
    if (isInHook || !/^(before|after)All$/.test(runnable?.type) || !runnable.location) return run.call(this, runnable, ...rest);
    isInHook = true;
    note("stop", { test });
    noteOwner(testName(runnable.location.file, [`${runnable.type} at line ${runnable.location.line}`]));
    try {
      return await run.call(this, runnable, ...rest);
    } finally {
      isInHook = false;
      noteOwner();
      note("resume", { test, subtest: "" });
    }
  };
}

/** A worker tells the main process of each test, which would hear of it too late for the taps. */
function watch() {
  const { send } = process;
  let globals, test;
  if (!send) return;
  process.send = function (message, ...rest) {
    const event = message?.method === "__dispatch__" && message.params?.method;
    if (event === "testBegin") {
      globals ??= Object.values(require.cache).find((loaded) => GLOBALS.test(loaded.filename))?.exports;
      const info = globals?.currentTestInfo();
      test = info && nameOf(info.config, info.project.name, info.titlePath);
      if (test) note("start", { test });
      if (test) setHooksApart(info, test);
    }
    if (event === "testEnd" && test) note("stop", { test });
    return send.call(this, message, ...rest);
  };
}

/**
 * Playwright asks for the `url` of a `webServer` until that answers. This is no test's request, and a changed status
 * would only make it wait for a minute.
 * @param {Function} send @param {unknown} self @param {unknown[]} words
 */
function sendUnjudgedIfWaiting(send, self, words) {
  const isWaiting = framesAbove(sendUnjudgedIfWaiting, 10).some((frame) => frame.getFunctionName() === "httpStatusCode");
  const request = Reflect.apply(send, self, words);
  if (isWaiting) note("owner", { name: "webServer", is_runner: true });
  return isWaiting ? request.once("close", () => noteOwner()) : request;
}

function start() {
  for (const home of isTapping ? [http, https] : []) home.request = new Proxy(home.request, { apply: sendUnjudgedIfWaiting });
  // Playwright would compile the reporter's file if it weren't loaded yet.
  require("./playwright_reporter.cjs");
  process.env.PW_TEST_REPORTER = require.resolve("./playwright_reporter.cjs");
  if (!isSelecting) return;
  // Of a flag that is given twice, the last one counts. Each file is given as a pattern.
  addFlags(["--workers=1", "--retries=0", "--max-failures=0", "--reporter=dot"], /^-x$/);
  process.argv.splice(3, 0, ...(step.files ?? []).map((file) => file.replace(/[^\w/-]/g, "\\$&")));
}

module.exports = { Reporter, start, watch };
