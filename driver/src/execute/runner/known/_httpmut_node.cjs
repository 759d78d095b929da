// httpmut's plugin for node:test, Jest, Mocha and Vitest. It notes what each test did and, when
// httpmut has started the runner directly, runs only the requested tests.
// `runner/protocol.rs` describes its requests and notes.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

// These are saved now, because tests replace them with mocks.
const { openSync, writeSync, closeSync } = fs;
const { stringify } = JSON;
const clock = process.hrtime.bigint;

const { env } = process;
const log = env.HTTPMUT_LOG;
const startFolder = process.cwd();
const isSelecting = env.HTTPMUT_SELECT === "node";
const isTapping = Boolean(env.HTTPMUT_TAPS);
const requested = readRequest();
const requestedFiles = [...new Set([...(requested ?? [])].map((test) => test.split("::")[0]))];
const MESSAGE_LIMIT = 1500;
const VITEST_SETUP = "_httpmut_vitest_setup.mjs";
/** The tests of this process that have started and not stopped. */
const runningTests = new Set();

/** @returns {Set<string> | null} the names of the tests to run, or null to run all */
function readRequest() {
  if (!isSelecting || !log) return null;
  const file = path.join(path.dirname(log), "tests.json");
  if (!fs.existsSync(file)) return null;
  const [firstStep] = fs.readFileSync(file, "utf8").split("\n");
  return new Set(JSON.parse(firstStep).lists.flat());
}

/** @param {string} test */
function isRequested(test) {
  return requested === null || requested.has(test);
}

/** @param {string} kind @param {object} [fields] */
function note(kind, fields) {
  if (kind === "start") runningTests.add(fields.test);
  if (kind === "stop") runningTests.delete(fields.test);
  const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
  const line = stringify({ plugin: "node", process: process.pid, note: kind, ...fields }, wellFormed);
  const file = openSync(log, "a");
  writeSync(file, `N ${line}\n`);
  closeSync(file);
}

/**
 * @param {string} test @param {"passed" | "failed" | "skipped"} outcome
 * @param {number} [milliseconds] @param {any} [error]
 */
function noteResult(test, outcome, milliseconds, error) {
  const raised = outcome === "failed" ? describeError(error) : undefined;
  note("result", { test, outcome, seconds: (milliseconds ?? 0) / 1000, raised });
}

/** Says that `name` owns the captured responses from now on, until a call without a name. @param {string} [name] */
function noteOwner(name) {
  if (isTapping) note("owner", { name: name ?? null });
}

/** @param {string} group @param {any} error */
function noteBroken(group, error) {
  note("broken", { group, raised: describeError(error) });
}

/** @param {string} file @param {string[]} titles @returns {string} */
function testName(file, titles) {
  return `${path.relative(startFolder, file)}::${titles.join(" > ")}`.replace(/[\n\0]/g, " ");
}

/** @param {any} error @returns {string} */
function describeError(error) {
  // A failed `expect` of Jest throws a plain `Error`, which only `matcherResult` tells from others.
  const kind = error?.matcherResult ? "AssertionError" : error?.name;
  return `${kind}: ${error?.message ?? error}`.slice(0, MESSAGE_LIMIT);
}

/** Records how this process was started, as `runner/hooks.rs` describes. @param {string} runner */
function recordStart(runner) {
  const records = path.join(__dirname, "records");
  if (isSelecting || !fs.existsSync(records)) return;
  const folder = fs.mkdtempSync(path.join(records, `${runner}.`));
  const write = (name, words) => fs.writeFileSync(path.join(folder, name), `${words.join("\0")}\0`);
  write("start", [startFolder, process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  write("environment", Object.entries(env).map((pair) => pair.join("=")));
}

/**
 * Adds `flags` to the runner's arguments, and removes the user's flags that match `replaced`.
 * @param {string[]} flags @param {RegExp} [replaced]
 */
function addFlags(flags, replaced = /$^/) {
  const isReplaced = (word) => replaced.test(word?.split("=")[0]);
  const words = process.argv.filter((word, position, all) => {
    const isValueOfReplaced = /^(\d+%?|true|false)$/.test(word) && isReplaced(all[position - 1]);
    return !isReplaced(word) && !isValueOfReplaced;
  });
  words.splice(words.includes("--") ? words.indexOf("--") : words.length, 0, ...flags);
  process.argv.splice(0, Infinity, ...words);
}

/**
 * Collects node:test's own object for each test, suite and hook. The public API doesn't tell a hook
 * whether a test is skipped or to do, but each of these objects is announced as an async resource.
 * @returns {any[]} a list that grows as the objects are made
 */
function watchNodeTestObjects() {
  const objects = [];
  const init = (_id, type, _trigger, resource) => type === "Test" && objects.push(resource);
  require("node:async_hooks").createHook({ init }).enable();
  return objects;
}

function startNodeTest() {
  const objects = watchNodeTestObjects();
  const { beforeEach, afterEach } = require("node:test");
  const file = process.argv[1];
  // A run is one test with its subtests. `contexts` has the test's own context first.
  const runs = [];
  const running = new Set();
  const objectOf = (context) => objects.find((object) => object.signal === context.signal);
  const isSkipped = (object) => Boolean(object?.skipped || object?.isTodo || object?.expectFailure);
  const stop = (run) => {
    running.delete(run);
    run.milliseconds = Number(clock() - run.started) / 1e6;
    note("stop", { test: run.test });
  };

  note("enter");
  noteOwner(path.relative(startFolder, file));
  beforeEach((context) => {
    // Some versions of Node run no `afterEach` hook for a test that skips itself.
    [...running].filter((run) => run.object?.skipped && run.object.endTime).forEach(stop);
    const test = testName(file, [context.fullName ?? context.name]);
    const parent = [...running].find((run) => test.startsWith(`${run.test} > `));
    if (parent) return void parent.contexts.push(context);
    const run = { test, contexts: [context], object: objectOf(context), started: clock() };
    runs.push(run);
    running.add(run);
    note("start", { test });
  });
  afterEach((context) => [...running].filter((run) => run.contexts[0] === context).forEach(stop));

  // The results are final only at the exit, because a later hook or a subtest can still fail a test.
  process.on("exit", (code) => {
    const tests = objects.filter((object) => object.parent && object.constructor.name === "Test");
    const subtestsOf = new Map(runs.map((run) => [run.object, []]));
    tests.forEach((test) => subtestsOf.get(test.parent)?.push(test));
    for (const { test, contexts, object, milliseconds } of runs) {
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
    const titles = (object) => (object.parent ? [...titles(object.parent), object.name] : []);
    const isSubtest = (test) => test.parent.parent && test.parent.constructor.name === "Test";
    const neverRun = tests.filter((test) => test.skipped && !test.filtered && !subtestsOf.has(test) && !isSubtest(test));
    const names = neverRun.map((test) => testName(file, titles(test)));
    names.filter(isRequested).forEach((test) => noteResult(test, "skipped"));

    // To `node --test`, a file that declares no test is one test.
    const isFiltered = process.execArgv[0]?.startsWith("--test-name-pattern");
    if (runs.length === 0 && neverRun.length === 0 && code === 0 && !isFiltered) {
      noteResult(path.relative(startFolder, file), "passed");
    }
    note("leave");
  });
}

/** Makes the handler for the events of one of Jest's files. @param {string} file */
function jestEventHandler(file) {
  const titles = (node) => (node.parent ? [...titles(node.parent), node.name] : []);
  const name = (test) => testName(file, titles(test));
  const testsIn = (node) => node.children?.flatMap(testsIn) ?? [node];
  // For each test that is over, this has whether its body ran.
  const hasRun = new Map();
  return (event, state) => {
    if (event.name === "run_start") {
      for (const test of testsIn(state.rootDescribeBlock)) {
        if (!isRequested(name(test))) test.mode = "skip";
      }
    } else if (event.name === "run_describe_start") {
      noteOwner(event.describeBlock.parent ? name(event.describeBlock) : path.relative(startFolder, file));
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
        if (ran && test.errors.length > 0) noteResult(name(test), "failed", test.duration, [test.errors[0]].flat()[0]);
        else noteResult(name(test), ran && !test.failing ? "passed" : "skipped", test.duration);
      }
    }
  };
}

/**
 * Jest passes its events to the test environment. This wraps the function of jest-circus that runs
 * one file, because that function is handed the environment.
 */
function watchJest() {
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
      if (result.testExecError) noteBroken(path.relative(startFolder, file), result.testExecError);
      return result;
    } catch (error) {
      noteBroken(path.relative(startFolder, file), error);
      throw error;
    } finally {
      note("leave");
    }
  };
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (!/jest-circus\/(build\/)?runner\.js$/.test(request)) return loaded;
    return loaded.default ? { __esModule: true, default: wrap(loaded.default) } : wrap(loaded);
  };
}

function startJest() {
  // A tap can tell which test gets a response only if a process runs one test at a time.
  if (isTapping) addFlags(["--maxConcurrency=1"], /^--max-?[cC]oncurrency$/);
  if (isSelecting) {
    const escape = (file) => path.resolve(startFolder, file).replace(/[^\w/-]/g, "\\$&");
    const flags = ["--runInBand", "--coverage=false", "--bail=0"];
    if (requested) flags.push(`--testPathIgnorePatterns=^(?!(${requestedFiles.map(escape).join("|")})$)`);
    addFlags(flags, /^(-i|-w|-b|--(runInBand|maxWorkers|coverage|collectCoverage|bail))$/);
  }
  watchJest();
}

/** Mocha calls this once the files are loaded. @this {any} Mocha's runner */
function mochaGlobalSetup() {
  const name = (test) => testName(test.file ?? startFolder, test.titlePath());
  const keepRequested = (suite) => {
    suite.tests = suite.tests.filter((test) => isRequested(name(test)));
    suite.suites.forEach(keepRequested);
  };
  if (requested) keepRequested(this.suite);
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

function startMocha() {
  addFlags([`--require=${__filename}`, ...(isSelecting ? ["--no-parallel", "--no-bail"] : [])]);
}

/** Vitest tells a reporter about a test only some time after it ran, so events are attributed by file. */
class VitestReporter {
  /** @param {any} vitest */
  onInit(vitest) {
    if (!isTapping) return;
    for (const project of vitest.projects) project.config.setupFiles.unshift(path.join(__dirname, VITEST_SETUP));
  }

  onTestRunStart() {
    note("enter");
  }

  /** @param {any} module */
  onTestModuleEnd(module) {
    const [error] = [module, ...module.children.allSuites()].flatMap((group) => group.errors());
    for (const test of module.children.allTests()) {
      const { state, errors } = test.result();
      // Vitest also calls a test skipped when the set-up of its suite has failed.
      if (state === "pending" || (state === "skipped" && error)) continue;
      const outcome = state === "passed" && test.options.fails ? "skipped" : state;
      noteResult(testName(module.moduleId, [test.fullName]), outcome, test.diagnostic()?.duration, errors?.[0]);
    }
    if (error) noteBroken(path.relative(startFolder, module.moduleId), error);
    note("leave");
    note("enter");
  }
}

/** @param {any} task one of Vitest's tests, suites or files @returns {string[]} */
function vitestTitles(task) {
  return task && !task.filepath ? [...vitestTitles(task.suite), task.name] : [];
}

/** The test that this process is running, or null if that is none or several. The tracer calls this. */
function runningTest() {
  const task = globalThis.__vitest_worker__?.current;
  if (task?.type === "test" && !task.concurrent) return testName(task.file.filepath, vitestTitles(task));
  return runningTests.size === 1 ? [...runningTests][0] : null;
}

/** Notes each change of the task that one of Vitest's workers is running. The set-up file calls this. */
function followVitestWorker() {
  const worker = globalThis.__vitest_worker__;
  let current = worker.current;
  const follow = (task) => {
    current = task;
    const file = task?.file?.filepath ?? worker.filepath;
    noteOwner();
    const titles = vitestTitles(task);
    noteOwner(titles.length > 0 ? testName(file, titles) : path.relative(startFolder, file));
  };
  Object.defineProperty(worker, "current", { get: () => current, set: follow, configurable: true });
  follow(current);
}

function startVitest() {
  // A tap can tell which test gets a response only if a process runs one test at a time.
  const concurrency = /^--((no-)?file-?[pP]arallelism|max-?[cC]oncurrency)$/;
  if (isTapping) addFlags(["--no-file-parallelism", "--maxConcurrency=1"], concurrency);
  const hasReporter = process.argv.some((word) => word.startsWith("--reporter"));
  const reporters = [path.join(__dirname, "_httpmut_vitest.mjs"), ...(hasReporter ? [] : ["default"])];
  // With its cache on, Vitest would start the user's next run with the files that a mutant failed.
  addFlags([...reporters.map((reporter) => `--reporter=${reporter}`), "--no-cache"], /^--(no-)?cache$/);
  if (!isSelecting) return;

  // The user's filters for files are removed, because Vitest would run those files as well as ours.
  const isFileFilter = (word, position, all) => {
    const isValueOfFlag = /^-[^=]*$/.test(all[position - 1]);
    return position > 1 && word !== "run" && !isValueOfFlag && requestedFiles.some((file) => file.includes(word));
  };
  process.argv.splice(0, Infinity, ...process.argv.filter((...entry) => !isFileFilter(...entry)));
  const files = requestedFiles.map((file) => path.resolve(startFolder, file));
  const flags = ["--no-file-parallelism", "--coverage.enabled=false", "--bail=0", ...files];
  addFlags(flags, /^--(coverage(\.enabled)?|bail|(no-)?file-?[pP]arallelism)$/);
}

const NODE_TEST = { name: "node:test", start: startNodeTest };
const RUNNERS_BY_SCRIPT = [
  { name: "Jest", script: /\/jest(-cli)?\/bin\/jest\.js$/, start: startJest },
  { name: "Mocha", script: /\/mocha\/bin\/_?mocha(\.js)?$/, start: startMocha },
  { name: "Vitest", script: /\/vitest\/vitest\.mjs$/, start: startVitest },
];

function start() {
  // `HTTPMUT_RUNNER` is set in every descendant of a runner. Jest's workers are watched as Jest is.
  // Any other descendant, even another runner, is part of the test that started it.
  if (env.HTTPMUT_RUNNER === "Jest") return watchJest();
  if (env.HTTPMUT_RUNNER || !isMainThread) return;
  const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";
  const isTestFile = script && (env.NODE_TEST_CONTEXT || env.HTTPMUT_NODE_TEST);
  const runner = isTestFile ? NODE_TEST : RUNNERS_BY_SCRIPT.find((known) => known.script.test(script));
  if (!runner) return;
  recordStart(runner.name);
  env.HTTPMUT_RUNNER = runner.name;
  runner.start();
}

module.exports = { mochaGlobalSetup, VitestReporter };
// Vitest evaluates this file a second time as it loads the reporter, so both properties can be replaced.
Object.defineProperty(process, Symbol.for("httpmut.vitest"), { value: followVitestWorker, configurable: true });
Object.defineProperty(process, Symbol.for("httpmut.runningTest"), { value: runningTest, configurable: true });
if (log) start();
