// node:test, which has a process for each test file. A warm process loads the files of each step inside a suite.
"use strict";

const { createHook } = require("node:async_hooks");
const { pathToFileURL } = require("node:url");
const { watchModules } = require("./modules.cjs");
const { fileName, isRequested, note, noteBroken, noteOwner, noteResult, step, testName } = require("./notes.cjs");
const { isWarm, takeSteps } = require("./steps.cjs");

const clock = process.hrtime.bigint;
/** The title of the suite around a file in a warm process, and of the test that follows it. */
const OWN_TITLE = "httpmut's step";

const isSkipped = (object) => Boolean(object?.skipped || object?.isTodo || object?.expectFailure);
const isTest = (object) => object.parent && object.constructor.name === "Test" && object.name !== OWN_TITLE;
const isTop = (object) => !object.parent || object.name === OWN_TITLE;
const titles = (object) => (isTop(object) ? [] : [...titles(object.parent), object.name]);
const isSubtest = (test) => isTest(test.parent);

/** One run of one test file. */
class FileRun {
  /** @param {string} file */
  constructor(file) {
    this.file = file;
    /** node:test's own object for each test, suite and hook. @type {any[]} */
    this.objects = [];
    // A run is one test with its subtests. `contexts` has the test's own context first.
    this.runs = [];
    this.running = new Set();
    note("enter");
    noteOwner(fileName(file));
  }

  /** @param {any} context */
  start(context) {
    // Some versions of Node run no `afterEach` hook for a test that skips itself.
    this.stop((run) => run.object?.skipped && run.object.endTime);
    const test = testName(this.file, [(context.fullName ?? context.name).replace(`${OWN_TITLE} > `, "")]);
    const parent = [...this.running].find((run) => test.startsWith(`${run.test} > `));
    if (parent) return void parent.contexts.push(context);
    const object = this.objects.find((candidate) => candidate.signal === context.signal);
    const run = { test, contexts: [context], object, started: clock() };
    this.runs.push(run);
    this.running.add(run);
    note("start", { test });
  }

  /** @param {(run: any) => boolean} isOver */
  stop(isOver) {
    for (const run of [...this.running].filter(isOver)) {
      this.running.delete(run);
      run.milliseconds = Number(clock() - run.started) / 1e6;
      note("stop", { test: run.test });
    }
  }

  /** Makes node:test skip the declared tests that are not requested. */
  skipOthers() {
    for (const test of this.objects.filter(isTest)) {
      if (!isRequested(testName(this.file, titles(test)))) Object.assign(test, { skipped: true, fn: () => {} });
    }
  }

  /**
   * The results are final only at the end, because a later hook or a subtest can still fail a test.
   * @returns {boolean} whether the file has declared any test
   */
  report() {
    const tests = this.objects.filter(isTest);
    const subtestsOf = new Map(this.runs.map((run) => [run.object, []]));
    tests.forEach((test) => subtestsOf.get(test.parent)?.push(test));
    for (const { test, contexts, object, milliseconds } of this.runs) {
      // A test that ended the process has no result of its own, and the exit code decides.
      if (contexts[0].passed === undefined || (milliseconds === undefined && !object?.endTime)) continue;
      const subtests = subtestsOf.get(object);
      const error = contexts.findLast((context) => context.error)?.error;
      if (isSkipped(object)) {
        if (isRequested(test)) noteResult(test, "skipped", milliseconds);
      } else if (!contexts[0].passed) {
        noteResult(test, "failed", milliseconds, error?.cause ?? error);
      } else {
        noteResult(test, subtests.length > 0 && subtests.every(isSkipped) ? "skipped" : "passed", milliseconds);
      }
    }

    // No hook runs for a test that is declared as skipped.
    const neverRun = tests.filter((test) => test.skipped && !test.filtered && !subtestsOf.has(test) && !isSubtest(test));
    const names = neverRun.map((test) => testName(this.file, titles(test)));
    names.filter(isRequested).forEach((test) => noteResult(test, "skipped"));
    return this.runs.length + neverRun.length > 0;
  }
}

/** @type {FileRun | undefined} */
let current;

/** @param {string} file */
async function runInSuite(file) {
  const { describe, test } = require("node:test");
  const run = (current = new FileRun(file));
  process.argv[1] = file;
  describe(OWN_TITLE, async () => {
    await import(pathToFileURL(file).href);
    run.skipOthers();
  });
  await new Promise((resolve) => test(OWN_TITLE, () => resolve()));
  run.report();
  const [suite] = run.objects.filter((object) => object.name === OWN_TITLE);
  if (suite.error && !step.hasFailed) noteBroken(fileName(file), suite.error.cause ?? suite.error);
  noteOwner();
  note("leave");
}

function start() {
  // The public API doesn't tell a hook whether a test is skipped or to do, but each of node:test's own
  // objects is announced as an async resource.
  createHook({ init: (_id, type, _trigger, object) => type === "Test" && current?.objects.push(object) }).enable();
  if (!isWarm) current = new FileRun(process.argv[1]);
  const { beforeEach, afterEach } = require("node:test");
  beforeEach((context) => context.name === OWN_TITLE || current.start(context));
  afterEach((context) => current.stop((run) => run.contexts[0] === context));

  if (isWarm) {
    const forgetModules = watchModules();
    const runStep = async () => {
      for (const file of step.files) {
        forgetModules();
        await runInSuite(file);
      }
    };
    // httpmut's command calls this in place of running a file.
    process[Symbol.for("httpmut.takeSteps")] = () => takeSteps(runStep);
    return;
  }
  process.on("exit", (code) => {
    // To `node --test`, a file that declares no test is one test.
    const isFiltered = process.execArgv[0]?.startsWith("--test-name-pattern");
    if (!current.report() && code === 0 && !isFiltered) noteResult(fileName(current.file), "passed");
    note("leave");
  });
}

module.exports = { start };
