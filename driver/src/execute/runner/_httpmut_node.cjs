// Tells httpmut what each test of node:test, Jest, Mocha or Vitest did and, when httpmut has
// started the runner directly, runs only the tests that it names.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

// Taken now, since tests replace these with mocks.
const { openSync, writeSync, closeSync } = fs;
const { stringify } = JSON;
const clock = process.hrtime.bigint;
const { env } = process;
const log = env.HTTPMUT_LOG;
const top = process.cwd();
const isDirect = "HTTPMUT_DIRECT" in env;
const ordered = env.HTTPMUT_TESTS === undefined ? null : new Set(env.HTTPMUT_TESTS.split("\n"));
const orderedFiles = [...new Set([...(ordered ?? [])].map((test) => test.split("::")[0]))];
const MESSAGE_LIMIT = 1500;

/** @param {string} kind @param {object} [fields] */
function note(kind, fields) {
  const file = openSync(log, "a");
  writeSync(file, `N ${stringify({ note: kind, ...fields }, (_, it) => it?.toWellFormed?.() ?? it)}\n`);
  closeSync(file);
}

/** @param {string} file @param {string[]} titles @returns {string} */
function nameOf(file, titles) {
  return `${path.relative(top, file)}::${titles.join(" > ")}`.replace(/[\n\0]/g, " ");
}

/** @param {any} error @returns {string} */
function describe(error) {
  // Jest's own errors are plain ones, whose text may be in colour.
  const kind = error?.matcherResult ? "AssertionError" : error?.name;
  return `${kind}: ${error?.message ?? error}`.slice(0, MESSAGE_LIMIT);
}

/** Leaves word of how this process was started, if httpmut is still asking. @param {string} kind */
function record(kind) {
  const records = path.join(__dirname, "records");
  if (isDirect || !fs.existsSync(records)) return;
  const folder = fs.mkdtempSync(path.join(records, `${kind}.`));
  const write = (name, words) => fs.writeFileSync(path.join(folder, name), `${words.join("\0")}\0`);
  write("start", [top, process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  write("environment", Object.entries(env).map((pair) => pair.join("=")));
}

/**
 * Gives the runner `flags` in place of the user's that match `rivals`.
 * @param {string[]} flags @param {RegExp} [rivals]
 */
function addFlags(flags, rivals = /$^/) {
  const isRival = (word) => rivals.test(word?.split("=")[0]);
  const words = process.argv.filter((word, at, all) => {
    const isValue = /^(\d+%?|true|false)$/.test(word) && isRival(all[at - 1]);
    return !isRival(word) && !isValue;
  });
  words.splice(words.includes("--") ? words.indexOf("--") : words.length, 0, ...flags);
  process.argv.splice(0, Infinity, ...words);
}

function joinNodeTest() {
  const { beforeEach, afterEach } = require("node:test");
  const file = process.argv[1];
  const tests = new Map();
  const running = new Map();
  note("enter");
  beforeEach((context) => {
    const test = nameOf(file, [context.fullName ?? context.name]);
    // A subtest is part of its test.
    const parent = [...running.values()].find((it) => test.startsWith(`${it.test} > `));
    if (parent) return void parent.contexts.push(context);
    const run = { test, contexts: [context], started: clock(), seconds: 0 };
    tests.set(context, run);
    running.set(context, run);
    note("start", { test });
  });
  afterEach((context) => {
    const run = running.get(context);
    if (!running.delete(context)) return;
    run.seconds = Number(clock() - run.started) / 1e9;
    note("stop", { test: run.test });
  });
  // Only now are the results final: a later hook or a subtest can still fail a test.
  process.on("exit", (code) => {
    for (const [context, { test, contexts, seconds }] of tests) {
      const error = contexts.findLast((it) => it.error)?.error;
      const raised = context.passed ? null : describe(error?.cause ?? error);
      if (context.passed !== undefined) note("result", { test, raised, seconds });
    }
    if (tests.size === 0 && code === 0 && !process.execArgv[0]?.startsWith("--test-name-pattern")) {
      note("result", { test: path.relative(top, file), seconds: 0 });
    }
    note("leave");
  });
}

/** @param {string} file @returns {(event: any, state: any) => void} */
function jestWitness(file) {
  const titles = (node) => (node.parent ? [...titles(node.parent), node.name] : []);
  const name = (test) => nameOf(file, titles(test));
  const testsOf = (node) => node.children?.flatMap(testsOf) ?? [node];
  const ran = new Set();
  return (event, state) => {
    if (event.name === "run_start" && ordered) {
      for (const test of testsOf(state.rootDescribeBlock)) {
        if (!ordered.has(name(test))) test.mode = "skip";
      }
    } else if (event.name === "test_start") {
      note("start", { test: name(event.test) });
    } else if (["test_done", "test_skip", "test_todo"].includes(event.name)) {
      if (event.name === "test_done") ran.add(event.test);
      note("stop", { test: name(event.test) });
    } else if (event.name === "run_finish") {
      // Not sooner, because a test may be retried.
      for (const test of ran) {
        const raised = test.errors.length ? describe([test.errors[0]].flat()[0]) : null;
        note("result", { test: name(test), raised, seconds: (test.duration ?? 0) / 1000 });
      }
    }
  };
}

/** Jest shows its events to the test environment, which is handed to the function wrapped here. */
function joinJest() {
  const wrap = (run) => async (globalConfig, config, environment, runtime, file, ...rest) => {
    const [own, witness] = [environment.handleTestEvent?.bind(environment), jestWitness(file)];
    environment.handleTestEvent = (event, state) => (witness(event, state), own?.(event, state));
    const broken = (error) => note("broken", { group: path.relative(top, file), raised: describe(error) });
    note("enter");
    try {
      const result = await run(globalConfig, config, environment, runtime, file, ...rest);
      if (result.testExecError) broken(result.testExecError);
      return result;
    } catch (error) {
      broken(error);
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
  if (isDirect) {
    const escape = (file) => path.resolve(top, file).replace(/[^\w/-]/g, "\\$&");
    const others = `--testPathIgnorePatterns=^(?!(${orderedFiles.map(escape).join("|")})$)`;
    const flags = ["--runInBand", "--coverage=false", "--bail=0", ...(ordered ? [others] : [])];
    addFlags(flags, /^(-i|-w|-b|--(runInBand|maxWorkers|coverage|collectCoverage|bail))$/);
  }
  joinJest();
}

/** Mocha calls this once the files are loaded. @this {any} its runner */
function mochaGlobalSetup() {
  const name = (test) => nameOf(test.file ?? top, test.titlePath());
  const prune = (suite) => {
    suite.tests = suite.tests.filter((test) => ordered.has(name(test)));
    suite.suites.forEach(prune);
  };
  if (ordered) prune(this.suite);
  const result = (test, raised) => note("result", { test: name(test), raised, seconds: (test.duration ?? 0) / 1000 });
  this.on("suite", (suite) => suite.root || note("enter"));
  this.on("suite end", (suite) => suite.root || note("leave"));
  this.on("test", (test) => note("start", { test: name(test) }));
  this.on("test end", (test) => note("stop", { test: name(test) }));
  this.on("pass", (test) => result(test, null));
  this.on("fail", (failed, error) => {
    const isOfTest = /^"(before|after) each"/.test(failed.title);
    const test = failed.type === "test" ? failed : isOfTest && failed.ctx?.currentTest;
    if (test) result(test, describe(error));
    else note("broken", { group: String(failed.title), raised: describe(error) });
  });
}

function startMocha() {
  addFlags([`--require=${__filename}`, ...(isDirect ? ["--no-parallel", "--no-bail"] : [])]);
}

/** Vitest's reporters hear of a test some time after it, so its files are the finest grain. */
class VitestReporter {
  onTestRunStart() {
    note("enter");
  }

  /** @param {any} module */
  onTestModuleEnd(module) {
    for (const test of module.children.allTests()) {
      const { state, errors } = test.result();
      if (state !== "passed" && state !== "failed") continue;
      const raised = state === "failed" ? describe(errors?.[0]) : null;
      const seconds = (test.diagnostic()?.duration ?? 0) / 1000;
      note("result", { test: nameOf(module.moduleId, [test.fullName]), raised, seconds });
    }
    const [error] = [module, ...module.children.allSuites()].flatMap((it) => it.errors());
    if (error) note("broken", { group: path.relative(top, module.moduleId), raised: describe(error) });
    note("leave");
    note("enter");
  }
}

function startVitest() {
  const hasReporter = process.argv.some((word) => word.startsWith("--reporter"));
  const reporters = [path.join(__dirname, "_httpmut_vitest.mjs"), ...(hasReporter ? [] : ["default"])];
  // Its cache would put the files that a mutant failed first in the user's next run.
  addFlags([...reporters.map((it) => `--reporter=${it}`), "--no-cache"], /^--(no-)?cache$/);
  if (isDirect) {
    const isFilter = (word, at, all) =>
      at > 1 && word !== "run" && !/^-[^=]*$/.test(all[at - 1]) && orderedFiles.some((it) => it.includes(word));
    process.argv.splice(0, Infinity, ...process.argv.filter((...word) => !isFilter(...word)));
    const flags = ["--no-file-parallelism", "--coverage.enabled=false", "--bail=0"];
    addFlags([...flags, ...orderedFiles.map((file) => path.resolve(top, file))], /^--(coverage(\.enabled)?|bail|(no-)?file-?[pP]arallelism)$/);
  }
}

const RUNNERS = [
  ["Jest", /\/jest(-cli)?\/bin\/jest\.js$/, startJest],
  ["Mocha", /\/mocha\/bin\/_?mocha(\.js)?$/, startMocha],
  ["Vitest", /\/vitest\/vitest\.mjs$/, startVitest],
];

function start() {
  // A runner that a test starts is part of that test. Jest's workers are part of Jest.
  if (env.HTTPMUT_RUNNER === "Jest") return joinJest();
  if (env.HTTPMUT_RUNNER || !isMainThread) return;
  const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";
  const isTestFile = script && (env.NODE_TEST_CONTEXT || env.HTTPMUT_NODE_TEST);
  const [kind, , join] = isTestFile ? ["node:test", null, joinNodeTest] : (RUNNERS.find((it) => it[1].test(script)) ?? []);
  if (!kind) return;
  record(kind);
  env.HTTPMUT_RUNNER = kind;
  join();
}

module.exports = { mochaGlobalSetup, VitestReporter };
if (log) start();
