// httpmut's plugin for Node's test runners, which every Node process loads first. It notes
// what each test did and, when httpmut has started the runner directly, runs only the requested tests.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { isSelecting, log, runningTests, startFolder } = require("./notes.cjs");
const { watchPauses } = require("./pauses.cjs");
const vitest = require("./vitest.cjs");

const { env } = process;
const NODE_TEST = { name: "node:test", file: "./node_test.cjs" };
const RUNNERS_BY_SCRIPT = [
  { name: "Jest", script: /\/jest(-cli)?\/bin\/jest\.js$/, file: "./jest.cjs" },
  { name: "Mocha", script: /\/mocha\/bin\/_?mocha(\.js)?$/, file: "./mocha.cjs" },
  { name: "Vitest", script: /\/vitest\/vitest\.mjs$/, file: "./vitest.cjs" },
  { name: "Playwright", script: /\/(@playwright\/test|playwright)\/cli\.js$/, command: "test", file: "./playwright.cjs" },
  { name: "newman", script: /\/newman\/bin\/newman\.js$/, command: "run", file: "./newman.cjs" },
];

/** Records how this process was started, as `docs/agent.md` describes. @param {string} runner */
function recordStart(runner) {
  const records = path.join(__dirname, "../../records");
  if (isSelecting || !fs.existsSync(records)) return;
  const folder = fs.mkdtempSync(path.join(records, `${runner}.`));
  const write = (name, words) => fs.writeFileSync(path.join(folder, name), `${words.join("\0")}\0`);
  write("start", [startFolder, process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  write("environment", Object.entries(env).map((pair) => pair.join("=")));
}

/** The test that this process is running, or null if that is none or several. The tracer calls this. */
function runningTest() {
  return vitest.runningTest() ?? (runningTests.size === 1 ? [...runningTests][0] : null);
}

function start() {
  if (env.HTTPMUT_RUNNER) watchPauses(runningTest);
  // `HTTPMUT_RUNNER` is set in every descendant of a runner. The workers of Jest and Playwright are watched.
  // Any other descendant, even another runner, is part of the test that started it.
  if (env.HTTPMUT_RUNNER === "Jest") return require("./jest.cjs").watch();
  if (env.HTTPMUT_RUNNER === "Playwright") return require("./playwright.cjs").watch();
  if (env.HTTPMUT_RUNNER || !isMainThread) return;
  const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";
  const isTestFile = env.HTTPMUT_NODE_TEST || (script && env.NODE_TEST_CONTEXT);
  const isStarting = (known) => known.script.test(script) && (!known.command || known.command === process.argv[2]);
  const runner = isTestFile ? NODE_TEST : RUNNERS_BY_SCRIPT.find(isStarting);
  if (!runner) return;
  recordStart(runner.name);
  env.HTTPMUT_RUNNER = runner.name;
  watchPauses(runningTest);
  require(runner.file).start(script);
}

Object.defineProperty(process, Symbol.for("httpmut.vitest"), { value: vitest, configurable: true });
Object.defineProperty(process, Symbol.for("httpmut.runningTest"), { value: runningTest, configurable: true });
if (log) start();
