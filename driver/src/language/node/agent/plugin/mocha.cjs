// Mocha, which loads this file through its own `--require` too, and then calls `mochaGlobalSetup`.
"use strict";

const path = require("node:path");
const { addFlags } = require("./flags.cjs");
const { watchModules } = require("./modules.cjs");
const { isRequested, isSelecting, note, noteBroken, noteOwner, noteResult, startFolder, step, testName } = require("./notes.cjs");
const { isWarm, takeSteps } = require("./steps.cjs");

/** Mocha calls this once the files are loaded. @this {any} Mocha's runner */
function mochaGlobalSetup() {
  const name = (test) => testName(test.file ?? startFolder, test.titlePath());
  const keepRequested = (suite) => {
    suite.tests = suite.tests.filter((test) => isRequested(name(test)));
    suite.suites.forEach(keepRequested);
  };
  if (step.tests) keepRequested(this.suite);
  this.on("suite", (suite) => suite.root || note("enter"));
  this.on("suite end", (suite) => suite.root || note("leave"));
  this.on("suite", (suite) => noteOwner(suite.root ? "the root suite" : name(suite)));
  this.on("suite end", () => noteOwner());
  this.on("test", (test) => note("start", { test: name(test) }));
  this.on("test end", (test) => note("stop", { test: name(test) }));
  this.on("pass", (test) => noteResult(name(test), "passed", test.duration));
  this.on("pending", (test) => noteResult(name(test), "skipped", test.duration));
  this.on("fail", (failed, error) => {
    // The failure of a hook that runs for each test counts as a failure of that test.
    const isHookOfTest = /^"(before|after) each"/.test(failed.title);
    const test = failed.type === "test" ? failed : isHookOfTest && failed.ctx?.currentTest;
    if (test) noteResult(name(test), "failed", test.duration, error);
    else noteBroken(String(failed.title), error);
  });
}

/** Makes Mocha take steps where it would load the tests. @param {any} Mocha */
function keepWarm(Mocha) {
  const forgetModules = watchModules();
  const { loadFilesAsync } = Mocha.prototype;
  /** These files were seen to declare tests, and no hook that applies to the tests of other files. */
  const optional = new Set();

  const runStep = async (original) => {
    forgetModules();
    const mocha = new Mocha({ ...original.options, reporter: function Silent() {} });
    const { suite } = mocha;
    const counts = () => [suite.total(), [suite._beforeAll, suite._beforeEach, suite._afterEach, suite._afterAll].flat().length];
    let before;
    suite.on("pre-require", () => (before = counts()));
    suite.on("post-require", (_, file) => counts()[0] > before[0] && counts()[1] === before[1] && optional.add(file));
    mocha.files = original.files.map((file) => path.resolve(file)).filter((file) => step.files.includes(file) || !optional.has(file));
    await loadFilesAsync.call(mocha);
    const runner = await new Promise((resolve) => {
      const started = mocha.run(() => resolve(started));
    });
    runner.dispose();
  };
  Mocha.prototype.loadFilesAsync = function () {
    Mocha.prototype.loadFilesAsync = loadFilesAsync;
    return takeSteps(() => runStep(this));
  };
}

/** @param {string} script the real path of Mocha's program */
function start(script) {
  addFlags([`--require=${__filename}`, ...(isSelecting ? ["--no-parallel", "--no-bail"] : [])]);
  if (!isWarm) return;
  // From version 12 on Mocha is an ES module, of which older versions of Node give the namespace.
  const loaded = require(path.join(script, "../.."));
  keepWarm(loaded.default ?? loaded);
}

module.exports = { mochaGlobalSetup, start };
