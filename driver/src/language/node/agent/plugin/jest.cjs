// Jest, which gives each run of a file its own modules and globals.
"use strict";

const Module = require("node:module");
const { addFlags } = require("./flags.cjs");
const notes = require("./notes.cjs");
const { isWarm, takeSteps } = require("./steps.cjs");

const { fileName, isRequested, isSelecting, isTapping, note, noteBroken, noteOwner, noteResult, step, testName } = notes;

/** Makes the handler for the events of one of Jest's files. @param {string} file */
function jestEventHandler(file) {
  const titles = (node) => (node.parent ? [...titles(node.parent), node.name] : []);
  const name = (test) => testName(file, titles(test));
  const testsIn = (node) => node.children?.flatMap(testsIn) ?? [node];
  // For each test that is over, this has whether its body ran.
  const hasRun = new Map();
  // Jest replaces the errors of `node:assert` with a text of its own, so what each test threw is kept here.
  const errors = new Map();
  return (event, state) => {
    if (event.name === "test_retry") errors.delete(event.test);
    if (event.name === "test_fn_failure") errors.set(event.test, event.error);
    if (event.name === "run_start") {
      for (const test of testsIn(state.rootDescribeBlock)) {
        if (!isRequested(name(test))) test.mode = "skip";
      }
    } else if (event.name === "run_describe_start") {
      noteOwner(event.describeBlock.parent ? name(event.describeBlock) : fileName(file));
    } else if (event.name === "run_describe_finish") {
      noteOwner();
    } else if (event.name === "test_start") {
      note("start", { test: name(event.test) });
    } else if (["test_done", "test_skip", "test_todo"].includes(event.name)) {
      if (isRequested(name(event.test))) hasRun.set(event.test, event.name === "test_done");
      note("stop", { test: name(event.test) });
    } else if (event.name === "run_finish") {
      // The results are final only now, because a test may be retried.
      for (const [test, ran] of hasRun) {
        if (ran && test.errors.length > 0) noteResult(name(test), "failed", test.duration, errors.get(test) ?? [test.errors[0]].flat()[0]);
        else noteResult(name(test), ran && !test.failing ? "passed" : "skipped", test.duration);
      }
    }
  };
}

/**
 * Jest passes its events to the test environment. This wraps the function of jest-circus that runs
 * one file, because that function is handed the environment.
 */
function watch() {
  const wrap = (runFile) => async (globalConfig, config, environment, runtime, file, ...rest) => {
    const usersHandler = environment.handleTestEvent?.bind(environment);
    const ourHandler = jestEventHandler(file);
    environment.handleTestEvent = (event, state) => {
      ourHandler(event, state);
      return usersHandler?.(event, state);
    };
    note("enter");
    try {
      const result = await runFile(globalConfig, config, environment, runtime, file, ...rest);
      if (result.testExecError) noteBroken(fileName(file), result.testExecError);
      return result;
    } catch (error) {
      noteBroken(fileName(file), error);
      throw error;
    } finally {
      note("leave");
    }
  };
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (isWarm && /jest-runner\/build\/index\.js$/.test(request)) keepWarm(loaded.default);
    if (!/jest-circus\/(build\/)?runner\.js$/.test(request)) return loaded;
    return loaded.default ? { __esModule: true, default: wrap(loaded.default) } : wrap(loaded);
  };
}

/** Makes Jest take steps where it would run its files. @param {any} TestRunner the class of jest-runner */
function keepWarm(TestRunner) {
  const { runTests } = TestRunner.prototype;
  TestRunner.prototype.runTests = function (tests, ...rest) {
    TestRunner.prototype.runTests = runTests;
    // Jest's reporters don't listen to this runner, so they neither lay out failures nor collect them.
    const runner = new TestRunner(this._globalConfig, this._context);
    runner.on("test-file-failure", ([test, error]) => noteBroken(fileName(test.path), error));
    return takeSteps(() => runner.runTests(tests.filter((test) => step.files.includes(test.path)), ...rest));
  };
}

function start() {
  // A tap can tell which test gets a response only if a process runs one test at a time.
  if (isTapping) addFlags(["--maxConcurrency=1"], /^--max-?[cC]oncurrency$/);
  if (isSelecting) {
    const escape = (file) => file.replace(/[^\w/-]/g, "\\$&");
    const flags = ["--runInBand", "--coverage=false", "--bail=0", "--forceExit"];
    if (step.files) flags.push(`--testPathIgnorePatterns=^(?!(${step.files.map(escape).join("|")})$)`);
    addFlags(flags, /^(-i|-w|-b|--(runInBand|maxWorkers|coverage|collectCoverage|bail|forceExit))$/);
  }
  watch();
}

module.exports = { start, watch };
