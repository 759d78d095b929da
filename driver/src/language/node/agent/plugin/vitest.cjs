// Vitest. Its main process reports the results, and its workers say which test is running.
"use strict";

const path = require("node:path");
const { addFlags } = require("./flags.cjs");
const { fileName, isRequested, isSelecting, isTapping, note, noteBroken, noteOwner, noteResult, step, testName } = require("./notes.cjs");
const { isWarm, takeSteps } = require("./steps.cjs");

/** Vite keeps what it has made of these files for a warm process. Any other file may be a fixture. */
const CODE = /\.([cm]?[jt]sx?|vue|svelte)$/;

/** Vitest joins a test's titles with spaces, and a name has spaces for line breaks. */
function patternOfRequestedTests() {
  const pattern = (test) => {
    const titles = test.slice(test.indexOf("::") + 2).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return titles.replace(/ > | /g, (space) => (space === " " ? "\\s" : "(?: > | )"));
  };
  return new RegExp(`^ ?(?:${[...step.tests].map(pattern).join("|")})$`);
}

/** @param {any} vitest */
async function keepWarm(vitest) {
  const specifications = await vitest.globTestSpecifications();
  const graphsOf = ({ vite }) => (vite.environments ? Object.values(vite.environments) : [vite]).map((one) => one.moduleGraph);
  await takeSteps(() => {
    const files = vitest.projects.flatMap(graphsOf).flatMap((graph) => [...graph.fileToModulesMap.keys()]);
    files.filter((file) => !CODE.test(file)).forEach((file) => vitest.invalidateFile(file));
    vitest.setGlobalTestNamePattern(patternOfRequestedTests());
    return vitest.runTestSpecifications(specifications.filter((one) => step.files.includes(one.moduleId)));
  });
}

/** Vitest tells a reporter about a test only some time after it ran. */
class Reporter {
  /** @param {any} vitest */
  async onInit(vitest) {
    if (isTapping || isSelecting) {
      for (const project of vitest.projects) {
        project.config.setupFiles.unshift(path.join(__dirname, "vitest_setup.mjs"));
        // For a browser's environment, such as jsdom, Vite loads no file outside the folders that it allows.
        const { config, environments } = project.vite ?? project.server ?? {};
        for (const own of [config, environments?.client?.config]) own?.server?.fs?.allow?.push(path.dirname(__dirname));
      }
    }
    if (isWarm) await keepWarm(vitest);
    if (step.tests) vitest.setGlobalTestNamePattern(patternOfRequestedTests());
  }

  onTestRunStart() {
    note("enter");
  }

  /** @param {any} module */
  onTestModuleEnd(module) {
    const [error] = [module, ...module.children.allSuites()].flatMap((group) => group.errors());
    for (const test of module.children.allTests()) {
      const { state, errors } = test.result();
      const name = testName(module.moduleId, [test.fullName]);
      // Vitest also calls a test skipped when the set-up of its suite has failed.
      if (state === "pending" || (state === "skipped" && (error || !isRequested(name)))) continue;
      const outcome = state === "passed" && test.options.fails ? "skipped" : state;
      noteResult(name, outcome, test.diagnostic()?.duration, errors?.[0]);
    }
    if (error) noteBroken(fileName(module.moduleId), error);
    note("leave");
    note("enter");
  }

  /** An unhandled error fails Vitest's process, which a warm one doesn't show. @param {any[]} errors */
  onTestRunEnd(_modules, errors) {
    if (isWarm && errors.length > 0) noteBroken(fileName(step.files[0]), errors[0]);
  }
}

/** @param {any} task one of Vitest's tests, suites or files @returns {string[]} */
function titles(task) {
  return task && !task.filepath ? [...titles(task.suite), task.name] : [];
}

/** @param {any} task @returns {string | null} its name, if it is a test that runs by itself */
function loneTest(task) {
  return task?.type === "test" && !task.concurrent ? testName(task.file.filepath, titles(task)) : null;
}

/** The state of the worker that the set-up file last ran in. */
let followedWorker;

/** The test that this worker is running, if it runs by itself. */
function runningTest() {
  return loneTest((followedWorker ?? globalThis.__vitest_worker__)?.current);
}

/** Notes each change of the task that a worker is running. The set-up file calls this. @param {any} worker its state */
function followWorker(worker) {
  followedWorker = worker;
  let current = worker.current;
  const follow = (task) => {
    if (loneTest(current)) note("stop", { test: loneTest(current) });
    current = task;
    const file = task?.file?.filepath ?? worker.filepath;
    noteOwner();
    if (loneTest(task)) note("start", { test: loneTest(task) });
    noteOwner(titles(task).length > 0 ? testName(file, titles(task)) : fileName(file));
  };
  Object.defineProperty(worker, "current", { get: () => current, set: follow, configurable: true });
  follow(current);
}

function start() {
  // A tap can tell which test gets a response only if a process runs one test at a time.
  const concurrency = /^--((no-)?file-?[pP]arallelism|max-?[cC]oncurrency)$/;
  if (isTapping) addFlags(["--no-file-parallelism", "--maxConcurrency=1"], concurrency);
  const hasReporter = process.argv.some((word) => word.startsWith("--reporter"));
  const reporters = [path.join(__dirname, "vitest_reporter.mjs"), ...(hasReporter || isWarm ? [] : ["default"])];
  // With its cache on, Vitest would start the user's next run with the files that a mutant failed.
  addFlags([...reporters.map((reporter) => `--reporter=${reporter}`), "--no-cache"], /^--(no-)?cache$/);
  if (!isSelecting) return;

  const files = step.files ?? [];
  // The user's filters for files are removed, because Vitest would run those files as well as ours.
  const isFileFilter = (word, position, all) => {
    const isValueOfFlag = /^-[^=]*$/.test(all[position - 1]);
    return position > 1 && word !== "run" && !isValueOfFlag && files.some((file) => fileName(file).includes(word));
  };
  process.argv.splice(0, Infinity, ...process.argv.filter((...entry) => !isFileFilter(...entry)));
  const flags = ["--no-file-parallelism", "--coverage.enabled=false", "--bail=0", ...files];
  addFlags(flags, /^--(coverage(\.enabled)?|bail|(no-)?file-?[pP]arallelism)$/);
}

module.exports = { Reporter, followWorker, runningTest, start };
